package node_test

import (
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

func peerPassword(t *testing.T, password string) string {
	return jaasFlag(t, fmt.Sprintf(`QuorumServer { DigestLoginModule required user_peer=%[1]s; };
		QuorumLearner { DigestLoginModule required username=peer password=%[1]s; };`, password))
}

func quorumSASL(jaas string) []string {
	return []string{jaas, "quorum.auth.enableSasl=true", "quorum.auth.learnerRequireSasl=true", "quorum.auth.serverRequireSasl=true"}
}

// roll restarts one server at a time with each stage's settings, and writes through it.
func roll(t *testing.T, stages ...[]string) {
	servers := prepare(t, 3)
	for _, s := range servers {
		check(t, s.restart())
	}
	for stage, settings := range stages {
		for i, s := range servers {
			check(t, s.restart(settings...))
			eventually(t, "a write", func() bool {
				conn, err := s.dial(s.member.Addr, nil)
				if err != nil {
					return false
				}
				defer conn.Close()
				_, err = conn.Do(create(fmt.Sprint("/", stage, i), "world", "anyone"))
				return err == nil && !slices.ContainsFunc(servers, func(s *server) bool { return !s.serving() })
			})
		}
	}
}

func TestRollingOutTLS(t *testing.T) {
	ca := testca.New(t)
	stores := slices.Clip(ca.Lines("ssl.quorum.", ca.Issue("peer")))
	roll(t, append(stores, "portUnification=true"), append(stores, "portUnification=true", "sslQuorum=true"), append(stores, "sslQuorum=true"))
}

func TestRollingOutSASL(t *testing.T) {
	all := quorumSASL(peerPassword(t, secret))
	roll(t, all[:2], all[:3], all)
}

func TestUnprovedPeersAreRefused(t *testing.T) {
	ca := testca.New(t)
	goodTLS, goodSASL := quorumTLS(ca, ca.Issue("peer")), quorumSASL(peerPassword(t, secret))
	for _, test := range []struct {
		member, stranger []string
		cause            string
	}{
		{goodTLS, nil, "plain text on a TLS port"},
		{goodTLS, quorumTLS(ca, testca.New(t).Issue("foreign")), "unknown authority"},
		{goodTLS, quorumTLS(ca, ca.Issue("moved", elsewhere)), "wrong host name"},
		{goodSASL, nil, "it offers no credentials"},
		{goodSASL, quorumSASL(peerPassword(t, "guess")), "wrong password"},
	} {
		t.Run(test.cause, func(t *testing.T) {
			servers := prepare(t, 2)
			check(t, servers[0].restart(test.member...))
			check(t, servers[1].restart(test.stranger...))
			servers[0].wantLog(test.cause)

			// The quorum port has its own guard.
			conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", servers[0].member.Ports.Quorum))
			check(t, err)
			defer conn.Close()
			_, err = conn.Write((&quorum.Packet{Type: quorum.FollowerInfo}).Append(nil))
			check(t, err)
			servers[0].wantLog("refusing a learner")
			if servers[0].serving() {
				t.Error("the two formed a quorum")
			}
		})
	}
}

func TestWhoMayReconfig(t *testing.T) {
	servers := prepare(t, 3)
	for _, s := range servers {
		check(t, s.restart("reconfigEnabled=true", "DigestAuthenticationProvider.superDigest="+auth.DigestID([]byte("root:"+secret))))
	}
	for _, s := range servers {
		s.waitServing()
	}
	conn, same := servers[0].open(), protocol.Reconfig{Joining: []byte(servers[2].member.ServerLine()), FromVersion: -1}
	wantCode(t, conn, protocol.OpReconfig, same.Append(nil), protocol.ErrNoAuth)
	wantCode(t, conn, protocol.OpAuth, credential("digest", "root:"+secret), protocol.OK)
	wantCode(t, conn, protocol.OpReconfig, same.Append(nil), protocol.OK)
}
