package config

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// serverKeys are the keys that have an effect.
func (l *loader) serverKeys() []key {
	const maxTick = math.MaxInt32 / 20 // the longest session must fit the wire's milliseconds
	return []key{
		{"dataDir", inFile, l.path(&l.DataDir)},
		{"dataLogDir", inFile, l.path(&l.DataLogDir)},
		{"datadir.autocreate", anywhere, boolean(&l.createDataDir)},
		{"clientPort", inFile, port(&l.clientPort)},
		{"clientPortAddress", inFile, host(&l.clientHost)},
		{"tickTime", inFile, milliseconds(&l.Tick, 1, maxTick)},
		{"minSessionTimeout", inFile, l.sessionTimeout(&l.MinSessionTimeout, false)},
		{"maxSessionTimeout", inFile, l.sessionTimeout(&l.MaxSessionTimeout, true)},
		{"maxClientCnxns", inFile, floored(&l.MaxClientCnxns, 1, 0)},
		{"maxCnxns", anywhere, floored(&l.MaxCnxns, 1, 0)},
		{"jute.maxbuffer", bareFlag, positive(&l.MaxFrame)},
		{"jute.maxbuffer.extrasize", anywhere, floored(&l.extraSize, 1, 0)},
		{"4lw.commands.whitelist", anywhere, l.words(&l.FourLetterWords)},
		{"extendedTypesEnabled", anywhere, boolean(&l.TTLEnabled)},
		{"emulate353TTLNodes", anywhere, l.unheeded("gozk does not read the TTL of a znode that ZooKeeper 3.5.3 wrote")},
		{"enforceQuota", anywhere, boolean(&l.EnforceQuota)},
		{"skipACL", anywhere, l.yesNo(&l.SkipACL)},
		{"DigestAuthenticationProvider.superDigest", anywhere, secretDigest(&l.SuperDigest)},
		{"znode.container.checkIntervalMs", bareFlag, milliseconds(&l.ContainerCheckInterval, 1, math.MaxInt32)},
		{"znode.container.maxPerMinute", bareFlag, positive(&l.ContainerMaxPerMinute)},
		{"znode.container.maxNeverUsedIntervalMs", bareFlag, milliseconds(&l.ContainerMaxNeverUsed, 0, 1<<43)},

		{"forceSync", anywhere, l.yesNo(&l.ForceSync)},
		{"snapCount", anywhere, floored(&l.SnapCount, 1, 2)},
		{"snapSizeLimitInKb", anywhere, floored(&l.SnapSizeLimit, kibibyte, 0)},
		{"preAllocSize", anywhere, floored(&l.PreAllocSize, kibibyte, 0)},
		{"snapshot.compression.method", anywhere, oneOf(&l.SnapshotCompression, "", "gz", "snappy")},
		{"snapshot.trust.empty", anywhere, boolean(&l.TrustEmptySnapshot)},
		{"autopurge.snapRetainCount", inFile, floored(&l.SnapRetainCount, 1, minSnapRetainCount)},
		{"autopurge.purgeInterval", inFile, floored(&l.PurgeInterval, 1, 0)},
		{"digest.enabled", anywhere, boolean(&l.Digest)},
		{"closeSessionTxn.enabled", anywhere, boolean(&l.CloseSessionPaths)},

		{"initLimit", inFile, number(&l.InitLimit, 1, 0, math.MaxInt32)},
		{"syncLimit", inFile, number(&l.SyncLimit, 1, 0, math.MaxInt32)},
		{"standaloneEnabled", inFile, boolean(&l.StandaloneEnabled)},
		{"reconfigEnabled", inFile, boolean(&l.ReconfigEnabled)},
		{dynamicFileKey, inFile, l.path(&l.dynamicFile)},
		{"multiAddress.enabled", anywhere, boolean(&l.MultiAddress)},
		{"quorumListenOnAllIPs", inFile, boolean(&l.ListenOnAllIPs)},
		{"observerMasterPort", inFile, floored(&l.ObserverMasterPort, 1, 0)},
		{"leaderServes", anywhere, l.yesNo(&l.LeaderServes)},
		{"readonlymode.enabled", bareFlag, boolean(&l.ReadOnlyMode)},
		{"localSessionsEnabled", inFile, boolean(&l.LocalSessions)},
		{"localSessionsUpgradingEnabled", inFile, boolean(&l.LocalSessionUpgrade)},
		{"peerType", inFile, checked("participant", "observer")},
		{"electionAlg", inFile, checked("3")},
	}
}

// unheeded warns of a switch that is on, and that is safe to start without.
func (l *loader) unheeded(why string) value {
	return value{set: func(e entry) error {
		if strings.EqualFold(e.value, "true") {
			l.warn(e, "has no effect: %s", why)
		}
		return nil
	}}
}

// lacking refuses a key unless it is empty or asks for what gozk does anyway.
// The error never repeats the value, which may be a password.
func lacking(feature string, harmless ...string) value {
	return value{set: func(e entry) error {
		if e.value == "" || slices.ContainsFunc(harmless, func(h string) bool { return strings.EqualFold(h, e.value) }) {
			return nil
		}
		remedy := "remove the key"
		if len(harmless) > 0 && strings.EqualFold(e.value, "true") {
			remedy += " or set it to " + harmless[0]
		}
		return fmt.Errorf("gozk does not implement %s, and will not start as if it did; %s", feature, remedy)
	}}
}

// refusedKeys ask for a protection that gozk cannot give.
func refusedKeys() []key {
	return []key{
		{"ssl.authProvider", anywhere, lacking("other providers for certificates", "x509")},
		{"ssl.*", anywhere, lacking("this TLS setting", "false", "JDK")},
		{metricsTLSPrefix + "*", inFile, lacking("this TLS setting", "false")},
		{"X509AuthenticationProvider.*", anywhere, lacking("this TLS setting")},
		{"letAnySaslUserDoX", anywhere, lacking("an ACL id that stands for every SASL user")},
		{"SASLAuthenticationProvider.*", anywhere, lacking("this SASL setting")},
		{"quorum.auth.*", inFile, lacking("this SASL setting")},
		{"enforce.auth.*", anywhere, lacking("this setting")},
		{"kerberos.*", anywhere, lacking("this Kerberos setting", "false")},
		{"java.security.krb5.realm", bareFlag, lacking("a realm outside krb5.conf")},
		{"java.security.krb5.kdc", bareFlag, lacking("a KDC outside krb5.conf")},
		{"audit.impl.class", anywhere, lacking("audit loggers written in Java",
			"org.apache.zookeeper.audit.Slf4jAuditLogger", "org.apache.zookeeper.audit.Log4jAuditLogger")},

		{"oraclePath", inFile, lacking("oracle quorums")},
		{"db.autocreate", anywhere, lacking("withholding the vote of a server with no data", "true")},
	}
}

// inertKeys tune the JVM, Apache's threads and queues, its Java client or
// Jetty. They are accepted and do nothing.
func inertKeys() []key {
	const names = `
		admin.idleTimeout admin.httpVersion metricsProvider.httpVersion metricsProvider.exportJvmInfo
		metricsProvider.numWorkerThreads metricsProvider.maxQueueSize metricsProvider.workerShutdownTimeoutMs
		IPAuthenticationProvider.usexforwardedfor
		jvm.pause.* jmx.* log.* root.logger console.threshold fsync.warningthresholdms pathStats.* messageTracker.*
		serverCnxnFactory nio.* netty.* clientPortListenBacklog clientTcpKeepAlive tcpKeepAlive
		globalOutstandingLimit connection_throttle_* request_throttle* request_stale_* throttled_op_wait_time
		largeRequestMaxBytes largeRequestThreshold intBufferStartingSizeBytes enableEagerACLCheck commitProcessor.*
		maxResponseCacheSize maxGetChildrenResponseCacheSize
		watchManagerName watcherClean* maxInProcessingDeadWatchers bitHashCacheSize
		flushDelay maxBatchSize maxWriteQueuePollTime txnLogSizeLimitInKb serializeLastProcessedZxid.enabled
		commitLogCount snapshotSizeFactor forceSnapshotSync syncEnabled
		cnxTimeout quorumCnxnTimeoutMs quorum.cnxn.threads.size electionPortBindRetry fastleader.*
		connectToLearnerMasterLimit leaderConnectDelayDuringRetryMs multiAddress.reachabilityCheck*
		leader.* learner.* follower.* observer.* observerMaster.sizeLimit
		forward_learner_requests_to_commit_processor_disabled
		client.secure clientCnxnSocket sasl.client* request.timeout disableAutoWatchReset jaasLoginRenew`
	var keys []key
	for name := range strings.FieldsSeq(names) {
		keys = append(keys, key{name: name, scope: anywhere})
	}
	return keys
}
