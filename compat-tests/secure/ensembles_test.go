//go:build interop

package secure

import (
	"fmt"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/protocol"
)

func quorumSASL(more ...string) []string {
	return append(more, "quorum.auth.enableSasl=true", "quorum.auth.learnerRequireSasl=true", "quorum.auth.serverRequireSasl=true")
}

func TestMixedEnsembleOverTLS(t *testing.T) {
	ca := testca.New(t)
	testMixed(t, append(ca.Lines("ssl.quorum.", ca.Issue("peer")), "sslQuorum=true"), nil)
}

func TestMixedEnsembleOverDigestMD5(t *testing.T) {
	jaas := fmt.Sprintf(`QuorumServer { %[1]s user_peer="hunter2"; }; QuorumLearner { %[1]s username="peer" password="hunter2"; };`, digestModule)
	testMixed(t, quorumSASL(), []string{allowsMD5, jaasFlag(t, jaas)})
}

func TestMixedEnsembleOverKerberosAndTLS(t *testing.T) {
	const principal = "zkquorum/127.0.0.1"
	kdc, ca := startKDC(t, principal), testca.New(t)
	lines := append(ca.Lines("ssl.quorum.", ca.Issue("peer")), "sslQuorum=true", "quorum.auth.kerberos.servicePrincipal=zkquorum/_HOST")
	testMixed(t, quorumSASL(lines...), kdc.kerberosFlags(kdc.login("QuorumServer", principal)+kdc.login("QuorumLearner", principal)))
}

// testMixed puts Apache between two gozk ids, so that each side dials and each leads.
func testMixed(t *testing.T, lines, flags []string) {
	ensemble := prepare(t, launch.Config{Voters: 3, Lines: lines, JVMFlags: append(launch.FrugalJVM(), flags...)})
	low, middle, high := ensemble.Members[0], ensemble.Members[1], ensemble.Members[2]
	join := func(m *launch.Member, program *launch.Program) *launch.Member {
		check(t, m.Start(program))
		leader, err := ensemble.WaitServing(t.Context())
		check(t, err)
		return leader
	}
	check(t, low.Start(gozk(t)))
	if leader := join(middle, apache(t)); leader != middle {
		t.Fatalf("%v leads, want Apache", leader)
	}
	do(t, dial(t, low.Addr, nil), create("/under-apache"))
	join(high, gozk(t))

	middle.Kill()
	_, err := ensemble.WaitServing(t.Context())
	check(t, err)
	if leader := join(middle, apache(t)); leader == middle {
		t.Fatal("Apache leads again")
	}
	do(t, dial(t, middle.Addr, nil), create("/under-apache/under-gozk"))
	conn := dial(t, high.Addr, nil)
	do(t, conn, protocol.Op{Code: protocol.OpSync, Path: []byte("/")})
	do(t, conn, protocol.Op{Code: protocol.OpExists, Path: []byte("/under-apache/under-gozk")})
}
