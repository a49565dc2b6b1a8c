package config_test

import (
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/config"
)

// wantProblems expects one line of the error for each want, in order.
func wantProblems(t *testing.T, contents files, flags string, want ...string) {
	t.Helper()
	inDirWith(t, contents)
	c, err := config.Load("zoo.cfg", jvmFlags(flags))
	if err == nil || c != nil {
		t.Errorf("%q %s: loaded, want %q", contents, flags, want)
		return
	}
	got := strings.Split(err.Error(), "\n")
	for i := range want {
		if len(got) != len(want) || !strings.Contains(got[i], want[i]) || strings.Contains(got[i], "hunter2") {
			t.Errorf("got %q, want %q", got, want)
			return
		}
	}
}

func TestBadLines(t *testing.T) {
	for line, want := range map[string]string{
		"tickTime=0":               "zoo.cfg:8: tickTime: expected a whole number from 1 to",
		"clientPort=2181 # x":      `clientPort: expected a whole number from 0 to 65535, found "2181 # x"`,
		"clientPortAddress=a:1":    "clientPortAddress: expected a host name",
		"reconfigEnabled=yes":      "expected true or false",
		"standaloneEnabled=0":      "expected true or false",
		"minSessionTimeout=60001":  "minSessionTimeout: expected minSessionTimeout (60001) to be at most",
		"maxSessionTimeout=1":      "zoo.cfg:8: maxSessionTimeout",
		"electionAlg=0":            "electionAlg: expected",
		"syncLimit=0":              "syncLimit: expected a number of ticks",
		"dataLogDir=":              "expected a path",
		`dataLogDir=C:\users`:      `zoo.cfg:8: expected four hexadecimal digits after \u`,
		"datadir.autocreate=false": "the directory must exist",

		"snapshot.compression.method=zstd":                 `expected one of ["" "gz" "snappy"]`,
		"DigestAuthenticationProvider.superDigest=hunter2": "expected user:digest",

		"server.01=d:1:2":         "zoo.cfg: server.01: duplicate id 1",
		"server.1=d:1:2":          "zoo.cfg: server.1: duplicate id 1",
		"server.4=a:2888:5":       "server.4: quorum port a:2888 clashes with the quorum port of server.1",
		"server.4=d:1:2|e:1:2":    "server.4: several addresses need multiAddress.enabled",
		"clientPort=3888":         "clientPort: clashes with the election port b:3888 of server.2",
		"observerMasterPort=2181": "observerMasterPort: clashes with the client port",
		"observerMasterPort=2888": "observerMasterPort: clashes with the quorum port",

		`server.4=d:1:2\nserver.5=e:1:2`:              "server.4: expected",
		"server.255=d:1:2\nextendedTypesEnabled=true": "at most 254, found server.255",
	} {
		wantProblems(t, files{"zoo.cfg": ensemble + line, "myid": "2"}, "", want)
	}
}

func TestBadFiles(t *testing.T) {
	const (
		dynamic = standalone + limits + "reconfigEnabled=true\ndynamicConfigFile=members\n"
		own     = standalone + limits + "server.1=a:1:2\nserver.2=b:1:2;"
	)
	for want, contents := range map[string]files{
		"open zoo.cfg":                       {},
		"UTF-16":                             {"zoo.cfg": "\xff\xfed\x00"},
		"at most 1048576 bytes":              {"zoo.cfg": strings.Repeat("#", 2<<20)},
		"zoo.cfg: dataDir: is not set":       {"zoo.cfg": "clientPort=1"},
		"expected clientPort to be set":      {"zoo.cfg": "dataDir=.\nclientPortAddress=a"},
		"expected at least one server.N":     {"zoo.cfg": standalone + "standaloneEnabled=false"},
		"observers but only one participant": {"zoo.cfg": standalone + "server.1=a:1:2\nserver.2=b:1:2:observer"},
		"myid: file does not exist":          {"zoo.cfg": ensemble},
		"the N of its server.N line":         {"zoo.cfg": "dataDir=.\nserver.1=a:1:2;3"},
		`a whole number, found "replace me"`: {"zoo.cfg": ensemble, "myid": "replace me"},
		"myid: holds 4, but there is no":     {"zoo.cfg": ensemble, "myid": "4"},
		"clientPort: disagrees with":         {"zoo.cfg": own + "5", "myid": "2"},
		"clientPortAddress: disagrees with":  {"zoo.cfg": own + "2181\nclientPortAddress=127.0.0.1", "myid": "2"},
		"dynamicConfigFile: open members":    {"zoo.cfg": dynamic},
		"members:4: version: expected only":  {"zoo.cfg": dynamic, "members": servers + "version=1", "myid": "2"},
		"must be in the dynamic file":        {"zoo.cfg": dynamic + "weight.1=1", "members": servers, "myid": "2"},
		"zoo.cfg.dynamic.next: junk":         {"zoo.cfg": dynamic, "members": servers, "myid": "2", "zoo.cfg.dynamic.next": "junk"},
	} {
		wantProblems(t, contents, "", want)
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	wantProblems(t, files{"zoo.cfg": "dataDir=.\nclientPort=x\nsyncLimit=y\nserver.1=a\nserver.2=b"}, "-Djute.maxbuffer=4M",
		"zoo.cfg:2: clientPort", "JVMFLAGS: -Djute.maxbuffer", "zoo.cfg:3: syncLimit",
		"zoo.cfg: server.1", "zoo.cfg: server.2", "zoo.cfg: initLimit", "myid")
	wantProblems(t, files{"zoo.cfg": standalone}, `-Dzookeeper.x="hunter2`, "JVMFLAGS: ")
}

func TestSecurityKeysAreNeverIgnored(t *testing.T) {
	refused := func(line, flags, setting string) {
		t.Helper()
		key, _, _ := strings.Cut(setting, "=")
		wantProblems(t, files{"zoo.cfg": standalone + line}, flags, key+": gozk does not implement")
	}
	for setting := range strings.FieldsSeq(`quorum.auth.other=true oraclePath=x`) {
		refused(setting, "", setting)
	}
	for setting := range strings.FieldsSeq(`ssl.keyStore.pasword=hunter2 ssl.quorum.context.supplier.class=x
		ssl.authProvider=mine ssl.quorum.allowReverseDnsLookup=true authProvider.1=x.SASLAuthenticationProvider
		enforce.auth.scheme=digest kerberos.other=true letAnySaslUserDoX=x X509AuthenticationProvider.other=x
		audit.impl.class=x db.autocreate=false`) {
		refused(setting, "", setting)
		refused("", "-Dzookeeper."+setting, setting)
	}
	refused("", "-Djava.security.krb5.kdc=x", "krb5.kdc")

	c := loadText(t, standalone+"quorum.auth.enableSasl=false\nDigestAuthenticationProvider.digestAlg=SHA1\nssl.clientAuth=none\naudit.enable=false", "")
	if len(c.Warnings) > 0 {
		t.Errorf("warnings for harmless values: %q", c.Warnings)
	}
}
