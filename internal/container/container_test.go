//go:build unix

package container

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/config"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := create(path, text); err != nil {
		t.Fatal(err)
	}
}

// effective returns what a server would start with, as key=value with root left out.
func effective(t *testing.T, root string, environ ...string) (lines []string, warnings string) {
	t.Helper()
	setup, err := Prepare(environ, root)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(setup.ConfigFile, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	lines = []string{"client=" + cfg.ClientAddress}
	for _, s := range cfg.Settings {
		lines = append(lines, s.Key+"="+strings.TrimPrefix(s.Value, root))
	}
	if cfg.Members == nil {
		lines = append(lines, "standalone")
	}
	return lines, strings.Join(setup.Warnings, "\n")
}

func wantLines(t *testing.T, have []string, want string) {
	t.Helper()
	for line := range strings.FieldsSeq(want) {
		if !slices.Contains(have, line) {
			t.Errorf("no %s in %q", line, have)
		}
	}
}

func TestVariablesGiveSettings(t *testing.T) {
	for name, c := range map[string]struct {
		mounted string
		environ []string
		want    string
	}{
		"official defaults": {want: "standalone client=:2181 dataDir=/data dataLogDir=/datalog tickTime=2000 initLimit=5 syncLimit=2 maxClientCnxns=60"},
		"official ensemble": {
			environ: []string{"ZOO_MY_ID=2", "ZOO_SERVERS=server.1=a:2888:3888;2181\n server.2=b:2888:3888;2182", "ZOO_TICK_TIME=500",
				"ZOO_AUTOPURGE_PURGEINTERVAL=4", "ZOO_CFG_EXTRA=snapCount=77 enforceQuota=true", "ZOO_LOG_DIR=/logs"},
			want: "myid=2 client=:2182 tickTime=500 autopurge.purgeInterval=4 snapCount=77 enforceQuota=true",
		},
		"Bitnami volume": {
			mounted: "bitnami/zookeeper/x",
			environ: []string{"ZOO_SERVERS=a:2888:3888", "ZOO_ENABLE_AUTH=no", "ZOO_TLS_CLIENT_ENABLE=false", "ZOO_SERVER_USERS="},
			want:    "standalone client=:2181 dataDir=/bitnami/zookeeper/data dataLogDir=/bitnami/zookeeper/data initLimit=10 syncLimit=5",
		},
		"Bitnami ensemble": {
			environ: []string{"ALLOW_ANONYMOUS_LOGIN=yes", "ZOO_SERVER_ID=7", "ZOO_PORT_NUMBER=2200", "ZOO_LISTEN_ALLIPS_ENABLED=yes",
				"ZOO_SERVERS=a:2888:3888,[::1]:2888:3888::7; c:2888:3888:observer", "ZOO_CFG_autopurge_snapRetainCount=9",
				"ZOOKEEPER_TLS_SERVICE_HOST=10.0.0.1", "ZOOKEEPER_TLS_PORT=tcp://10.0.0.1:3181"},
			want: "myid=7 client=:2200 initLimit=10 quorumListenOnAllIPs=true autopurge.snapRetainCount=9 " +
				"server.1=a:2888:3888;2200 server.3=c:2888:3888:observer;2200",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if c.mounted != "" {
				write(t, filepath.Join(root, c.mounted), "")
			}
			for range 2 { // a restart finds its own files
				lines, warnings := effective(t, root, c.environ...)
				if wantLines(t, lines, c.want); warnings != "" {
					t.Error(warnings)
				}
			}
		})
	}
}

func TestExistingFilesWin(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/opt/bitnami/zookeeper/conf/zoo.cfg", "dataDir="+root+"/own\ninitLimit=3\nsyncLimit=3\nserver.1=a:1:2;3\nserver.2=b:1:2;4\n")
	write(t, root+"/id", "2\n")
	lines, _ := effective(t, root, "ZOO_SERVER_ID_FILE="+root+"/id")
	wantLines(t, lines, "myid=2 dataDir=/own")
	lines, warnings := effective(t, root, "ZOO_MY_ID=1", "ZOO_INIT_LIMIT=9", "ZOO_TICKTIME=1")
	wantLines(t, lines, "myid=2 initLimit=3")
	for _, want := range []string{"zoo.cfg exists", "myid exists", "ZOO_TICKTIME: unknown"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in %q", want, warnings)
		}
	}
	if _, err := Prepare([]string{"ZOO_CFG_EXTRA=sslQuorum=true"}, root); err == nil || !strings.Contains(err.Error(), "sslQuorum") {
		t.Errorf("a hidden security key gave %v", err)
	}
}

func TestBadVariablesWriteNothing(t *testing.T) {
	causes := map[string]string{
		"ZOO_MY_ID=one": "ZOO_MY_ID", "ZOO_SERVERS=a,b": "ZOO_SERVERS", "ZOO_SERVERS=a:1:2::2,b:1:2": "twice",
		"ZOO_TICK_TIME=soon": "tickTime", "ZOO_SNAPCOUNT=5\nskipACL=yes": "one line", "ZOO_SERVER_ID_FILE=/no/such/file": "ZOO_SERVER_ID_FILE",
		"ALLOW_ANONYMOUS_LOGIN=no": "ALLOW_ANONYMOUS_LOGIN",
	}
	for name := range strings.FieldsSeq(`ZOO_ENABLE_AUTH ZOO_ENABLE_AUTH_FILE ZOO_SERVER_USERS ZOO_SERVER_PASSWORDS ZOO_CLIENT_USER
		ZOO_CLIENT_PASSWORD_FILE ZOO_ENABLE_QUORUM_AUTH ZOO_QUORUM_LEARNER_USER ZOO_QUORUM_SERVER_PASSWORDS ZOO_TLS_CLIENT_ENABLE
		ZOO_TLS_QUORUM_KEYSTORE_FILE ZOO_TLS_PORT_NUMBER ZOO_FIPS_MODE ZOOKEEPER_SSL_QUORUM ZOOKEEPER_SECURE_CLIENT_PORT ZOOKEEPER_AUTH_PROVIDER_SASL`) {
		causes[name+"=s3cret"] = name
	}
	for pair, cause := range causes {
		root := t.TempDir()
		_, err := Prepare([]string{pair}, root)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gave %v, want %q", pair, err, cause)
		}
		if files, _ := os.ReadDir(root); len(files) > 0 {
			t.Errorf("%q left %v", pair, files)
		}
	}
}

func FuzzBitnamiServers(f *testing.F) {
	f.Add("a:1:2,[::1]:1:2:observer::7; c:1:2")
	f.Fuzz(func(t *testing.T, list string) {
		for _, line := range newVariables(nil).bitnamiServers(list, "2181") {
			if !strings.HasPrefix(line, "server.") || strings.Count(line, ";") != 1 || strings.ContainsAny(line, "\r\n") {
				t.Errorf("%q gave %q", list, line)
			}
		}
	})
}
