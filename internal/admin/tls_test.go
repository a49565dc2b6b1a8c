package admin_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/testca"
)

// presenting returns a client that trusts ca and has the certificate of id, which may be nil.
func presenting(t *testing.T, ca, id *testca.Identity) *http.Client {
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: ca.Client(id)}}
	t.Cleanup(web.CloseIdleConnections)
	return web
}

func TestWhoReachesAPortWithTLS(t *testing.T) {
	ca := testca.New(t)
	reserved, err := launch.New(t.TempDir(), launch.Config{})
	check(t, err)
	t.Cleanup(reserved.Close)
	port := fmt.Sprint(reserved.Members[0].Ports.Client)
	admin := strings.Join(ca.Lines("ssl.quorum.", ca.Issue("server")), "\n") + "\nadmin.serverPort=" + port + "\n"
	metrics := strings.Join(ca.Lines("metricsProvider.ssl.", ca.Issue("server")), "\n") + "\nadmin.enableServer=false\n" +
		"metricsProvider.className=x.PrometheusMetricsProvider\nmetricsProvider.httpHost=127.0.0.1\nmetricsProvider.httpsPort=" + port + "\n"
	for lines, want := range map[string]string{
		admin:                                "plain",
		admin + "admin.forceHttps=true":      "nameless known stranger",
		admin + "admin.portUnification=true": "plain nameless known stranger",
		admin + "admin.forceHttps=true\nadmin.portUnification=true\nadmin.needClientAuth=true": "known",
		metrics: "known",
		metrics + "metricsProvider.ssl.need.client.auth=false": "nameless known",
		metrics + "metricsProvider.httpPort=" + port:           "plain known",
	} {
		s := newServer(t, lines)
		var got []string
		try := func(name, scheme string, id *testca.Identity) {
			if reply, err := presenting(t, ca, id).Get(scheme + "://127.0.0.1:" + port + "/metrics"); err == nil {
				if reply.Body.Close(); reply.StatusCode == http.StatusOK {
					got = append(got, name)
				}
			}
		}
		try("plain", "http", nil)
		try("nameless", "https", nil)
		try("known", "https", ca.Issue("scraper"))
		try("stranger", "https", testca.New(t).Issue("scraper"))
		if opened := regexp.MustCompile(`opened the`).FindAllString(s.logged(), -1); strings.Join(got, " ") != want || len(opened) != 1 {
			t.Errorf("%d ports let in %q, want one to let in %q, with\n%s", len(opened), got, want, lines)
		}
		check(t, s.Stop())
	}
}

func TestACertificateCanBeAnOperators(t *testing.T) {
	const byCertificate = "Authorization: x509"
	ca := testca.New(t)
	s := newServer(t, append(ca.Lines("ssl.quorum.", ca.Issue("server")),
		"admin.forceHttps=true", "admin.needClientAuth=true", "X509AuthenticationProvider.superUser=CN=root")...)
	s.web = presenting(t, ca, ca.Issue("bob"))
	s.want(http.StatusForbidden, "not the superuser's", "/commands/snapshot", byCertificate)
	s.web = presenting(t, ca, ca.Issue("root"))
	s.want(http.StatusUnauthorized, "send the header", "/commands/snapshot") // a browser sends a certificate by itself
	s.want(http.StatusOK, "^ZKSN", "/commands/snapshot", byCertificate)
	newServer(t).want(http.StatusUnauthorized, "no client certificate", "/commands/snapshot", byCertificate)
}
