package config_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
)

const secured = standalone + "secureClientPort=2281\nssl.keyStore.location=k\nssl.trustStore.location=t\n"

func TestBadSecuritySettings(t *testing.T) {
	for text, want := range map[string]string{
		standalone + "secureClientPort=1\nssl.clientAuth=none":                             "ssl.keyStore.location: is not set",
		standalone + "client.portUnification=true\nssl.keyStore.location=k":                "ssl.trustStore.location: is not set",
		standalone + "secureClientPortAddress=a":                                           "expected secureClientPort to be set",
		standalone + "quorum.auth.serverRequireSasl=true":                                  "expected quorum.auth.learnerRequireSasl=true",
		standalone + "quorum.auth.learnerRequireSasl=true":                                 "expected quorum.auth.enableSasl=true",
		standalone + "enforce.auth.enabled=true":                                           "enforce.auth.schemes: is not set",
		standalone + "sessionRequireClientSASLAuth=true":                                   `needs the scheme "sasl"`,
		standalone + "ensembleAuthName=a":                                                  "EnsembleAuthenticationProvider",
		standalone + "security.auth_to_local=RULE:x":                                       "expected DEFAULT or RULE",
		standalone + "DigestAuthenticationProvider.digestAlg=MD2":                          "expected SHA1",
		standalone + "secureClientPort=2181\nssl.clientAuth=none\nssl.keyStore.location=k": "clashes with the client port",
		secured + "ssl.keyStore.type=BCFKS":                                                "expected one of",
		secured + "ssl.clientAuth=needed":                                                  "expected one of",
		secured + "ssl.enabledProtocols=TLSv1.1":                                           "expected TLSv1.2 or TLSv1.3",
		secured + "ssl.ciphersuites=TLS_RSA_WITH_RC4_128_SHA":                              "lists no suite",
		secured + "ssl.ciphersuites=TLS_AES_256_GCM_SHA384":                                "so list that too",
	} {
		wantProblems(t, files{"zoo.cfg": text}, "", want)
	}
}

func TestTLSVersions(t *testing.T) {
	const v12, v13, older = tls.VersionTLS12, tls.VersionTLS13, ",TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
	for line, want := range map[string][3]int{
		"":                     {v12, v13, 0},
		"ssl.protocol=TLSv1.3": {v13, v13, 0},
		"ssl.protocol=TLSv1.3\nssl.enabledProtocols=TLSv1.2,TLSv1.3": {v12, v13, 0},
		"ssl.protocol=TLSv1.2":                            {v12, v12, 0},
		"ssl.enabledProtocols=TLSv1, TLSv1.3":             {v13, v13, 1},
		"ssl.ciphersuites=TLS_AES_128_GCM_SHA256" + older: {v12, v13, 0},
		"ssl.ciphersuites=TLS_AES_256_GCM_SHA384" + older: {v12, v12, 1},
	} {
		c := loadText(t, secured+line, "")
		if got := [3]int{int(c.ClientTLS.MinVersion), int(c.ClientTLS.MaxVersion), len(c.Warnings)}; got != want {
			t.Errorf("%s: the versions and warnings are %x, want %x", line, got, want)
		}
	}
}

func TestPasswordsAreNotShown(t *testing.T) {
	c := loadText(t, secured+"ssl.keyStore.password=hunter2\nssl.keyStore.password=hunter22\nSASLAuthenticationProvider.superPassword=hunter2",
		"-Dzookeeper.ssl.quorum.trustStore.password=hunter2 -Dssl.trustStore.password=hunter2")
	if shown := fmt.Sprint(c.Settings, c.Warnings); strings.Contains(shown, "hunter2") || strings.Count(shown, "********") != 3 {
		t.Errorf("got %s", shown)
	}
}

func TestPeersKeepBothVersions(t *testing.T) {
	c := loadText(t, ensemble+"sslQuorum=true\nssl.quorum.keyStore.location=k\nssl.quorum.trustStore.location=t\nssl.quorum.protocol=TLSv1.3", "")
	if c.QuorumTLS.MinVersion != tls.VersionTLS12 || c.QuorumTLS.MaxVersion != tls.VersionTLS13 {
		t.Errorf("got %+v", c.QuorumTLS)
	}
}

func TestOnlySuperUserKeysNameSuperUsers(t *testing.T) {
	c := loadText(t, standalone+"superUser=a\nsuperUser.x=b\nsuperUsers=c\nsuperUserGroup=d", "")
	if fmt.Sprint(c.SASLSuperUsers) != "[a b]" || len(c.Warnings) != 2 {
		t.Errorf("got %q and the warnings %q", c.SASLSuperUsers, c.Warnings)
	}
}

func TestMisplacedProtectionStopsTheStart(t *testing.T) {
	for _, test := range [][3]string{
		{"zookeeper.sessionRequireClientSASLAuth=true", "", "in this file the key is sessionRequireClientSASLAuth"},
		{"zookeeper.ssl.quorum.crl=true", "", "in this file the key is ssl.quorum.crl"},
		{"", "-Dzookeeper.sslQuorum=true", "put sslQuorum in zoo.cfg"},
		{"sslQuorum=false", "-Dzookeeper.sslQuorum=true", "put sslQuorum in zoo.cfg"},
		{"", "-Daudit.enable=true", "the flag is -Dzookeeper.audit.enable"},
	} {
		wantProblems(t, files{"zoo.cfg": standalone + test[0]}, test[1], test[2])
	}
	for _, test := range [][3]string{
		{"zookeeper.sessionRequireClientSASLAuth=false", "", "has no effect"},
		{"sslQuorum=true", "-Dzookeeper.sslQuorum=true", "has no effect"},
		{"requireClientAuthScheme=sasl", "", "DOES NOT make clients authenticate"},
		{"", "-Djdk.tls.disabledAlgorithms=TLSv1.2", "DOES NOT restrict TLS"},
		{"", "-Djava.security.properties=strict", "DOES NOT restrict TLS"},
	} {
		if got := loadText(t, standalone+test[0], test[1]).Warnings; len(got) != 1 || !strings.Contains(got[0], test[2]) {
			t.Errorf("%q: the warnings are %q", test, got)
		}
	}
}
