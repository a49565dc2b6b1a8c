package node_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/protocol"
)

func withTLS(ca, own *testca.Identity, more ...string) []string {
	return append(append(ca.Lines("ssl.", own), "secureClientPort=0", "secureClientPortAddress=127.0.0.1"), more...)
}

func (s *server) openTLS(settings *tls.Config) *client.Conn {
	s.t.Helper()
	conn, err := s.dial(s.SecureAddr().String(), settings)
	check(s.t, err)
	return conn
}

func (s *server) wantRefusal(settings *tls.Config, cause string) {
	s.t.Helper()
	if _, err := s.dial(s.SecureAddr().String(), settings); err == nil {
		s.t.Fatalf("got a session, want %q", cause)
	}
	s.wantLog(cause)
}

func elsewhere(c *x509.Certificate) { c.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 9)} }

func TestCertificatesAreIdentities(t *testing.T) {
	ca := testca.New(t)
	s := standalone(t, withTLS(ca, ca.Issue("server"), "ssl.clientAuth=want", "X509AuthenticationProvider.superUser=CN=root")...)
	bob, nobody := s.openTLS(ca.Client(ca.Issue("bob", elsewhere))), s.openTLS(ca.Client(nil))
	wantIdentities(t, bob, "x509:CN=bob")
	wantIdentities(t, nobody)
	wantIdentities(t, s.openTLS(ca.Client(ca.Issue(" a,CN=root"))), `x509:CN=\ a\,CN\=root`)

	large := create("/bob", "auth", "")
	large.Data = bytes.Repeat([]byte("x"), 1_000_000)
	try(t, bob, large, protocol.OK)
	try(t, bob, get("/bob"), protocol.OK)
	try(t, nobody, get("/bob"), protocol.ErrNoAuth)
	try(t, s.openTLS(ca.Client(ca.Issue("root"))), get("/bob"), protocol.OK)
	wantCode(t, bob, protocol.OpAuth, credential("x509", ""), protocol.OK)
	wantCode(t, nobody, protocol.OpAuth, credential("x509", "CN=bob"), protocol.ErrAuthFailed)
	s.wantRefusal(ca.Client(testca.New(t).Issue("root")), "unknown authority")

	check(t, s.restart(withTLS(ca, ca.Issue("server"), "ssl.clientAuth=none")...))
	wantIdentities(t, s.openTLS(ca.Client(ca.Issue("bob"))))
}

func TestBadCertificatesAreRefused(t *testing.T) {
	ca := testca.New(t)
	var list []byte
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(list) }))
	defer web.Close()
	listed := func(c *x509.Certificate) {
		c.CRLDistributionPoints = []string{"http://" + web.Listener.Addr().String()}
	}
	good, revoked := ca.Issue("good", listed), ca.Issue("gone", listed)
	list = ca.CRL(time.Now().Add(time.Hour), revoked)
	web.Start()

	s := standalone(t, withTLS(ca, ca.Issue("server"), "ssl.crl=true", "ssl.clientHostnameVerification=true")...)
	wantIdentities(t, s.openTLS(ca.Client(good)), "x509:CN=good")
	for cause, id := range map[string]*testca.Identity{
		"didn't provide a certificate": nil,
		"unknown authority":            testca.New(t).Issue("foreign", listed),
		`gone\" is revoked`:            revoked,
		"names no CRL":                 ca.Issue("unlisted"),
		"wrong host name":              ca.Issue("moved", listed, elsewhere),
		"has expired":                  ca.Issue("old", listed, func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }),
		"incompatible key usage":       ca.Issue("web", listed, func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth} }),
	} {
		s.wantRefusal(ca.Client(id), cause)
	}
	s.wantRefusal(nil, "plain text on a TLS port")
	s.openTLS(ca.Client(ca.Issue("localhost", listed, func(c *x509.Certificate) { c.IPAddresses = nil })))
}

func TestProtocolsAndSuites(t *testing.T) {
	ca := testca.New(t)
	s := standalone(t, withTLS(ca, ca.Issue("server"), "ssl.ciphersuites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384")...)
	settings := ca.Client(ca.Issue("bob"))
	s.openTLS(settings)
	settings.CipherSuites = []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
	s.wantRefusal(settings, "no cipher suite")

	check(t, s.restart(withTLS(ca, ca.Issue("server"), "ssl.enabledProtocols=TLSv1.3")...))
	s.openTLS(settings)
	settings.MaxVersion = tls.VersionTLS12
	s.wantRefusal(settings, "unsupported versions")
}

func TestUnifiedPort(t *testing.T) {
	ca := testca.New(t)
	s := standalone(t, append(ca.Lines("ssl.", ca.Issue("server")), "client.portUnification=true")...)
	wantIdentities(t, s.open())
	for _, settings := range []*tls.Config{nil, ca.Client(ca.Issue("bob"))} {
		if answer, err := (client.Dialer{TLS: settings}).FourLetterWord(s.member.Addr, "ruok", time.Minute); answer != "imok" {
			t.Errorf("ruok: got %q, %v", answer, err)
		}
	}
	conn, err := s.dial(s.member.Addr, ca.Client(ca.Issue("bob")))
	check(t, err)
	wantIdentities(t, conn, "x509:CN=bob")
}

func TestRenewedCertificatesNeedNoRestart(t *testing.T) {
	old, next := testca.New(t), testca.New(t)
	own := old.Issue("server")
	s := standalone(t, withTLS(old, own)...)
	established := s.openTLS(old.Client(old.Issue("bob")))

	check(t, os.WriteFile(own.KeyStore, []byte("half written"), 0o600))
	s.openTLS(old.Client(old.Issue("bob")))
	s.wantLog("keeping the previous certificates")

	check(t, errors.Join(os.Rename(next.Issue("server").KeyStore, own.KeyStore), os.Rename(next.TrustStore, old.TrustStore)))
	s.openTLS(next.Client(next.Issue("bob")))
	s.wantRefusal(next.Client(old.Issue("bob")), "unknown authority")
	wantIdentities(t, established, "x509:CN=bob")
}

func TestBadCredentialsStopTheStart(t *testing.T) {
	ca := testca.New(t)
	section := func(module string) []string { return []string{jaasFlag(t, "\nServer { "+module+"; };")} }
	for want, settings := range map[string][]string{
		"key store missing.p12":              withTLS(ca, ca, "ssl.keyStore.location=missing.p12"),
		"trust store missing.jks":            withTLS(ca, ca, "ssl.trustStore.location=missing.jks"),
		"JAAS file: open missing.conf":       {"-Djava.security.auth.login.config=missing.conf"},
		"jaas.conf:2: expected = after":      section("DigestLoginModule required " + secret),
		"jaas.conf:2: expected Krb5":         section("DigestLoginModule required"),
		"jaas.conf:2: expected DigestLogin":  section("com.example.Ldap required"),
		"jaas.conf:2: expected useKeyTab":    section("Krb5LoginModule required useTicketCache=true"),
		"jaas.conf: expected a Mine section": append(section("DigestLoginModule required"), "sasl.serverconfig=Mine"),
		"fips-mode=true forbids":             withSASL(t, "fips-mode=true"),
		"to name a JAAS file":                {saslProvider, "sessionRequireClientSASLAuth=true"},
	} {
		err := prepare(t, 0)[0].restart(settings...)
		if !errors.Is(err, node.ErrCredentials) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrustStoreWithAKeyDrawsAWarning(t *testing.T) {
	ca, path := testca.New(t), filepath.Join(t.TempDir(), "both.p12")
	own := ca.Issue("server")
	data, err := pkcs12.Modern.Encode(own.Key, own.Certificate, []*x509.Certificate{ca.Certificate}, secret)
	check(t, err)
	check(t, os.WriteFile(path, data, 0o600))
	s := standalone(t, withTLS(ca, own, "ssl.trustStore.location="+filepath.ToSlash(path), "ssl.trustStore.password="+secret)...)
	s.wantLog("whose issuer is not trusted")
}
