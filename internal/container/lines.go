package container

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	keyPrefix  = "ZOO_CFG_"
	extraLines = "ZOO_CFG_EXTRA"
)

// A setting is a zoo.cfg key, the variables that give it, and each image's default.
type setting struct {
	key, variables    string
	official, bitnami string
	isSwitch          bool
}

var settings = []setting{
	{key: "tickTime", variables: "ZOO_TICK_TIME", official: "2000", bitnami: "2000"},
	{key: "initLimit", variables: "ZOO_INIT_LIMIT", official: "5", bitnami: "10"},
	{key: "syncLimit", variables: "ZOO_SYNC_LIMIT", official: "2", bitnami: "5"},
	{key: "maxClientCnxns", variables: "ZOO_MAX_CLIENT_CNXNS"},
	{key: "maxCnxns", variables: "ZOO_MAX_CNXNS"},
	{key: "maxSessionTimeout", variables: "ZOO_MAX_SESSION_TIMEOUT"},
	{key: "snapCount", variables: "ZOO_SNAPCOUNT"},
	{key: "preAllocSize", variables: "ZOO_PRE_ALLOC_SIZE"},
	{key: "autopurge.purgeInterval", variables: "ZOO_AUTOPURGE_PURGEINTERVAL ZOO_AUTOPURGE_INTERVAL", official: "0", bitnami: "0"},
	{key: "autopurge.snapRetainCount", variables: "ZOO_AUTOPURGE_SNAPRETAINCOUNT ZOO_AUTOPURGE_RETAIN_COUNT"},
	{key: "4lw.commands.whitelist", variables: "ZOO_4LW_COMMANDS_WHITELIST", bitnami: "srvr, mntr"},
	{key: "peerType", variables: "ZOO_PEER_TYPE"},
	{key: "admin.serverPort", variables: "ZOO_ADMIN_SERVER_PORT_NUMBER"},
	{key: "admin.enableServer", variables: "ZOO_ADMINSERVER_ENABLED ZOO_ENABLE_ADMIN_SERVER", isSwitch: true},
	{key: "standaloneEnabled", variables: "ZOO_STANDALONE_ENABLED", isSwitch: true},
	{key: "reconfigEnabled", variables: "ZOO_RECONFIG_ENABLED", isSwitch: true},
	{key: "quorumListenOnAllIPs", variables: "ZOO_LISTEN_ALLIPS_ENABLED", isSwitch: true},
}

// configLines returns a zoo.cfg in which a later line overrides an earlier one.
func (v *variables) configLines(p paths, id int64) (lines []string) {
	set := func(key, value string) {
		if strings.ContainsAny(value, "\r\n") {
			v.fail(key, "expected its variable to hold one line")
		} else if value != "" {
			lines = append(lines, key+"="+value)
		}
	}
	set("dataDir", p.data)
	set("dataLogDir", p.dataLog)
	bitnami := p.bitnami || v.first("ZOO_SERVER_ID", "ALLOW_ANONYMOUS_LOGIN", "ALLOW_EMPTY_PASSWORD") != ""
	for _, s := range settings {
		value, fallback := v.first(strings.Fields(s.variables)...), s.official
		if s.isSwitch {
			value = boolean(value)
		}
		if bitnami {
			fallback = s.bitnami
		}
		set(s.key, cmp.Or(value, fallback))
	}
	metricsPort := cmp.Or(v.get("ZOO_PROMETHEUS_METRICS_PORT_NUMBER"), "7000")
	if boolean(v.get("ZOO_ENABLE_PROMETHEUS_METRICS")) == "true" {
		set("metricsProvider.className", "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider")
		set("metricsProvider.httpPort", metricsPort)
	}

	servers, port := v.get("ZOO_SERVERS"), cmp.Or(v.get("ZOO_PORT_NUMBER"), "2181")
	switch {
	case strings.Contains(servers, "="):
		lines = append(lines, strings.Fields(servers)...)
		set("clientPort", v.get("ZOO_PORT_NUMBER"))
	case servers == "" && !bitnami:
		set(fmt.Sprint("server.", id), "localhost:2888:3888;"+port)
	default:
		set("clientPort", port)
		lines = append(lines, v.bitnamiServers(servers, port)...)
	}

	lines = append(lines, strings.Fields(v.get(extraLines))...)
	for _, name := range v.names() {
		if key, ok := strings.CutPrefix(name, keyPrefix); ok && !v.read[name] {
			set(strings.ReplaceAll(key, "_", "."), v.get(name))
		}
	}
	return lines
}

var bitnamiServer = regexp.MustCompile(`^(.+:\d+:\d+(?::observer|:participant)?)(?:::(\d+))?$`)

// bitnamiServers reads host:2888:3888[:observer][::id], of which one alone means standalone.
func (v *variables) bitnamiServers(list, clientPort string) (lines []string) {
	var ids []string
	for i, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
		parts := bitnamiServer.FindStringSubmatch(entry)
		if parts == nil {
			v.fail("ZOO_SERVERS", "expected server.N=... lines or host:port:port[:observer][::id], found %.80q", entry)
			continue
		}
		id := cmp.Or(parts[2], strconv.Itoa(i+1))
		if slices.Contains(ids, id) {
			v.fail("ZOO_SERVERS", "gives the id %s twice", id)
		}
		ids, lines = append(ids, id), append(lines, fmt.Sprintf("server.%s=%s;%s", id, parts[1], clientPort))
	}
	if len(lines) == 1 {
		return nil
	}
	return lines
}
