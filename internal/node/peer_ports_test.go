package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/quorum"
)

func quorumTLS(ca, own *testca.Identity, more ...string) []string {
	return slices.Concat(ca.Lines("ssl.quorum.", own), more, []string{"sslQuorum=true"})
}

func dialPort(t *testing.T, port int) net.Conn {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestObserverMasterPortIsGuarded(t *testing.T) {
	ca, s := testca.New(t), prepare(t, 2)[0]
	own, port := ca.Issue("peer"), s.member.Ports.Spare[0]
	check(t, s.restart(append(quorumTLS(ca, own, fmt.Sprint("observerMasterPort=", port)), quorumSASL(peerPassword(t, secret))...)...))
	for cause, settings := range map[string]*tls.Config{
		"plain text on a TLS port": nil,
		"unknown authority":        ca.Client(testca.New(t).Issue("foreign")),
		"it offers no credentials": ca.Client(own),
	} {
		conn := dialPort(t, port)
		if settings != nil {
			conn = tls.Client(conn, settings)
		}
		_, _ = conn.Write((&quorum.Packet{Type: quorum.ObserverInfo}).Append(nil)) // the refusal may come first
		s.wantLog(cause)
	}
}

func TestDiallerRefusesAWrongHostName(t *testing.T) {
	ca, servers := testca.New(t), prepare(t, 2)
	check(t, servers[0].restart(quorumTLS(ca, ca.Issue("moved", elsewhere))...))
	// With callers unchecked, only a dial can find the name wrong.
	check(t, servers[1].restart(quorumTLS(ca, ca.Issue("peer"), "ssl.quorum.clientHostnameVerification=false")...))
	servers[1].wantLog("wrong host name")
	if servers[1].serving() {
		t.Error("the two formed a quorum")
	}
}

func TestRevokedPeerIsRefused(t *testing.T) {
	ca := testca.New(t)
	var list []byte
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(list) }))
	t.Cleanup(web.Close)
	listed := func(c *x509.Certificate) {
		c.CRLDistributionPoints = []string{"http://" + web.Listener.Addr().String()}
	}
	good, revoked := quorumTLS(ca, ca.Issue("good", listed), "ssl.quorum.crl=true"), ca.Issue("gone", listed)
	list = ca.CRL(time.Now().Add(time.Hour), revoked)
	web.Start()

	servers := prepare(t, 2)
	check(t, servers[0].restart(good...))
	check(t, servers[1].restart(quorumTLS(ca, revoked)...))
	servers[0].wantLog(`gone\" is revoked`)
	if servers[0].serving() {
		t.Error("the two formed a quorum")
	}
	check(t, servers[1].restart(good...))
	servers[0].waitServing()
}

func TestIdleCallersKeepNoMemberOut(t *testing.T) {
	servers, settings := prepare(t, 2), quorumSASL(peerPassword(t, secret))
	check(t, servers[0].restart(settings...))
	for range 300 {
		dialPort(t, servers[0].member.Ports.Election)
	}
	servers[0].wantLog("too many unproved connections")
	check(t, servers[1].restart(settings...))
	servers[0].waitServing()
}
