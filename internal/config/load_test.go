package config_test

import (
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gozk/gozk/internal/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	standalone = "dataDir=.\nclientPort=2181\n"
	limits     = "initLimit=7\nsyncLimit=3\n"
	servers    = "server.1=a:2888:3888\nserver.2=b:2888:3888\nserver.3=c:2888:3888\n"
	ensemble   = standalone + limits + servers
)

type files map[string]string

// inDirWith makes a new directory with the files the working directory.
func inDirWith(t *testing.T, contents files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range contents {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func jvmFlags(flags string) func(string) string {
	return func(name string) string { return map[string]string{"JVMFLAGS": flags}[name] }
}

func load(t *testing.T, flags string) *config.Config {
	t.Helper()
	c, err := config.Load("zoo.cfg", jvmFlags(flags))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func loadText(t *testing.T, text, flags string) *config.Config {
	t.Helper()
	inDirWith(t, files{"zoo.cfg": text, "myid": "2\n"})
	return load(t, flags)
}

func wantSame(t *testing.T, got, want *config.Config) {
	t.Helper()
	g, w := *got, *want
	g.Settings, w.Settings = nil, nil
	if !reflect.DeepEqual(g, w) {
		t.Errorf("\n got %+v\nwant %+v", g, w)
	}
}

func TestNoFile(t *testing.T) {
	got, err := config.Load("", jvmFlags("-Dzookeeper.extendedTypesEnabled=true"))
	if err != nil {
		t.Fatal(err)
	}
	want := config.Default()
	want.DataDir, want.DataLogDir, want.ClientAddress = "./gozk-data", "./gozk-data", "127.0.0.1:2181"
	want.Tick, want.TTLEnabled, want.HTTP.Admin.Host = 2*time.Second, true, "127.0.0.1"
	want.HTTP.Admin.Optional = true
	wantSame(t, got, want)
	if shortest, longest := got.SessionTimeouts(); shortest != 4*time.Second || longest != 40*time.Second {
		t.Errorf("session timeouts %v and %v", shortest, longest)
	}
}

func TestEveryKeyReachesItsField(t *testing.T) {
	got := loadText(t, strings.ReplaceAll(`dataDir=. dataLogDir=log clientPort=0 clientPortAddress=::1 tickTime=100
		minSessionTimeout=150 maxSessionTimeout=9000 maxClientCnxns=0 maxCnxns=9 initLimit=7 syncLimit=3
		reconfigEnabled=True multiAddress.enabled=true quorumListenOnAllIPs=true leaderServes=no observerMasterPort=5
		localSessionsEnabled=true localSessionsUpgradingEnabled=true 4lw.commands.whitelist=ruok,mntr
		extendedTypesEnabled=true skipACL=yes enforceQuota=true forceSync=no digest.enabled=false
		closeSessionTxn.enabled=false snapshot.trust.empty=true DigestAuthenticationProvider.superDigest=u:d
		snapCount=1 snapSizeLimitInKb=3 preAllocSize=2 snapshot.compression.method=GZ
		autopurge.snapRetainCount=1 autopurge.purgeInterval=0`, " ", "\n"),
		`-Djute.maxbuffer=0x1000 -Dzookeeper.jute.maxbuffer.extrasize=5 -Dreadonlymode.enabled=true
		-Dznode.container.checkIntervalMs=10 -Dznode.container.maxPerMinute=11 -Dznode.container.maxNeverUsedIntervalMs=12`)
	const ms = time.Millisecond
	wantSame(t, got, &config.Config{
		HTTP: config.Default().HTTP,
		Path: "zoo.cfg", DataDir: ".", DataLogDir: "log", ClientAddress: "[::1]:0", Tick: 100 * ms,
		MinSessionTimeout: 150 * ms, MaxSessionTimeout: 9000 * ms, MaxCnxns: 9, InitLimit: 7, SyncLimit: 3,
		MaxFrame: 4096, MaxTxn: 4096 + 1024, ServerID: 1, StandaloneEnabled: true, ReconfigEnabled: true,
		MultiAddress: true, ListenOnAllIPs: true, ReadOnlyMode: true, LocalSessions: true, LocalSessionUpgrade: true,
		ObserverMasterPort: 5, FourLetterWords: []string{"isro", "mntr", "ruok", "srvr"}, TTLEnabled: true, SkipACL: true,
		EnforceQuota: true, TrustEmptySnapshot: true, SuperDigest: "u:d", SnapCount: 2, SnapSizeLimit: 3072,
		PreAllocSize: 2048, SnapshotCompression: "gz", SnapRetainCount: 3,
		ContainerCheckInterval: 10 * ms, ContainerMaxPerMinute: 11, ContainerMaxNeverUsed: 12 * ms, Security: config.Default().Security,
	})
}

func TestSpellingsThatChangeNothing(t *testing.T) {
	want := loadText(t, ensemble, "")
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(ensemble, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(ensemble, "\n", "\r"),
		"byte-order mark": "\ufeff" + ensemble,
		"blanks":          strings.ReplaceAll(ensemble, "\n", " \t\n\n  "),
		"colons":          strings.ReplaceAll(ensemble, "=", " : "),
		"no separator":    strings.ReplaceAll(ensemble, "=", " "),
		"continuations":   strings.ReplaceAll(ensemble, "88:", "\\\r\n   88:"),
		"comments":        "# ends in \\\n" + ensemble + "! caf\xe9",
		"final backslash": strings.TrimSpace(ensemble) + `\`,
		"defaults":        ensemble + "minSessionTimeout=-1\nsslQuorum=FALSE\nadmin.commandURL=/commands",
		"tuning":          ensemble + "globalOutstandingLimit=5\nnio.numWorkerThreads=2\nserverCnxnFactory=x",
	} {
		t.Run(name, func(t *testing.T) {
			inDirWith(t, files{"zoo.cfg": text, "myid": "\ufeff2 \r\nrest"})
			wantSame(t, load(t, "-Xmx1g -XX:+UseG1GC -Dcom.sun.management.jmxremote -Dzookeeper.log.dir='/a b'"), want)
		})
	}
}

func TestSourcesAndPrecedence(t *testing.T) {
	inDirWith(t, files{"zoo.cfg": standalone + "# note\nsnapCount=\\\n 30\n4lw.commands.whitelist=ruok, *\nDigestAuthenticationProvider.superDigest=u:secret"})
	c, err := config.Load("zoo.cfg", func(name string) string {
		return map[string]string{
			"SERVER_JVMFLAGS": "-Djute.maxbuffer=5000 -Dzookeeper.maxCnxns=1",
			"JVMFLAGS":        "-Dzookeeper.maxCnxns=2 -Dzookeeper.snapCount=20",
		}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range [][3]string{
		{"jute.maxbuffer", "5000", "SERVER_JVMFLAGS"},
		{"jute.maxbuffer.extrasize", "5000", "default"},
		{"maxCnxns", "2", "JVMFLAGS"},
		{"snapCount", "30", "zoo.cfg:4"},
		{"4lw.commands.whitelist", "*", "zoo.cfg:6"},
		{"DigestAuthenticationProvider.superDigest", "********", "zoo.cfg:7"},
		{"maxSessionTimeout", "60000", "default"},
	} {
		if !slices.Contains(c.Settings, config.Setting{Key: want[0], Value: want[1], Source: want[2]}) {
			t.Errorf("no %v in %v", want, c.Settings)
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct{ line, flags, want string }{
		{"ticktime=5", "", "zoo.cfg:8: ticktime: unknown key, ignored; the nearest known one is tickTime"},
		{"sever.4=d:1:2", "", "nearest known one is server.N"},
		{"", "-Dzookeeper.snapCont=5", "JVMFLAGS: -Dzookeeper.snapCont: unknown key, ignored; the nearest known one is snapCount"},
		{"=====", "", "unknown key"},
		{"\x1b[2J=1", "", `"\x1b[2J": unknown key`},
		{"jute.maxbuffer=5", "", "put -Djute.maxbuffer=... in JVMFLAGS"},
		{"zookeeper.skipACL=yes", "", "in this file the key is skipACL"},
		{"", "-Dzookeeper.tickTime=5", "put tickTime in zoo.cfg"},
		{"", "-DskipACL=yes", "the flag is -Dzookeeper.skipACL"},
		{"", "-Dzookeeper.jute.maxbuffer=5", "the flag is -Djute.maxbuffer"},
		{"skipACL=true", "", `"true" counts as "no"`},
		{"forceSync=NO", "", `"NO" counts as "yes"`},
		{"requireClientAuthScheme=sasl", "", "DOES NOT make clients authenticate"},
		{"4lw.commands.whitelist=ruok mntr", "", "not a four-letter word"},
		{"peerType=observer", "", "the server.2 line gives the role"},
		{"admin.forceHttp=true", "", "the nearest known one is admin.forceHttps"},
		{"metricsProvider.className=x.Other", "", "knows only PrometheusMetricsProvider"},
	} {
		want := loadText(t, ensemble, "")
		got := loadText(t, ensemble+c.line, c.flags)
		if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], c.want) {
			t.Errorf("%s%s: got %q, want one with %q", c.line, c.flags, got.Warnings, c.want)
		}
		got.Warnings = nil
		wantSame(t, got, want)
	}
}

func TestPathsAreReadAsJavaReadsThem(t *testing.T) {
	for _, c := range []struct {
		text, want string
		warnings   int
	}{
		{`E:\\a\\b`, `E:\a\b`, 0},
		{`caf\u00e9`, "café", 0},
		{`E:\a\b`, "E:ab", 1},
		{"${HOME}/x", "${HOME}/x", 1},
		{"x # note", "x # note", 1},
		{"café", "cafÃ©", 1},
		{"first\ndataLogDir=last", "last", 1},
	} {
		if got := loadText(t, standalone+"dataLogDir="+c.text, ""); got.DataLogDir != c.want || len(got.Warnings) != c.warnings {
			t.Errorf("%s: got %q with warnings %q", c.text, got.DataLogDir, got.Warnings)
		}
	}
}

func TestMembership(t *testing.T) {
	const base = "dataDir=.\n" + limits
	for _, c := range []struct {
		text, client string
		id           int64
		voters       int
	}{
		{ensemble, ":2181", 2, 3},
		{base + servers, "", 2, 3},
		{base + "server.2=a:1:2;2181", ":2181", 1, 0},
		{base + "clientPort=5\nserver.1=a:1:2;2181", ":5", 1, 0},
		{base + "standaloneEnabled=false\nclientPort=5\nserver.2=a:1:2;127.0.0.1:5", "127.0.0.1:5", 2, 1},
		{base + "server.1=a:1:2\nserver.3=c:1:2\nserver.2=[::]:1:2:observer;[::]:5", ":5", 2, 2},
	} {
		got, voters := loadText(t, c.text, ""), 0
		if got.Members != nil {
			voters = len(got.Members.Voters())
		}
		if got.ClientAddress != c.client || got.ServerID != c.id || voters != c.voters {
			t.Errorf("%s\ngot client %q, id %d, %d voters", c.text, got.ClientAddress, got.ServerID, voters)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(ensemble+"group.1=1:2:3\r\n# x\\\n=\nreconfigEnabled : tr\\\n ue\n\\u0041", `-Djute.maxbuffer=0x10 "-Dzookeeper.ssl.x=a b"`)
	f.Fuzz(func(t *testing.T, text, flags string) {
		if strings.Contains(text, "dynamic") { // it would name a file outside the test's directory
			return
		}
		inDirWith(t, files{"zoo.cfg": text + "\n\ndataDir=.", "myid": "2"})
		c, err := config.Check("zoo.cfg", jvmFlags(flags))
		shown := strings.Join(c.Warnings, "")
		for _, s := range c.Settings {
			shown += s.Key + s.Value + s.Source
		}
		if err != nil {
			shown += strings.ReplaceAll(err.Error(), "\n", "")
		} else if shortest, longest := c.SessionTimeouts(); shortest <= 0 || shortest > longest || c.MaxTxn < c.MaxFrame {
			t.Fatalf("accepted %+v", c)
		}
		if strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Fatalf("a control character in %q", shown)
		}
	})
}
