package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/status"
	"github.com/gozk/gozk/zktest"
)

func TestStatusOfAStandaloneServer(t *testing.T) {
	c, server := newCLI(t)
	wantTexts(t, c.ok("status"), "standalone", "healthy")
	c.fails(exitDegraded, "must not stop", "status", "--ok-to-stop", "1")
	check(t, server.Stop())
	c.fails(exitUnreachable, server.Addr, "status")
}

func TestStatusIsNotDownForWantOfCredentials(t *testing.T) {
	t.Parallel()
	enforced := zktest.WithConfig("enforce.auth.enabled=true", "enforce.auth.schemes=digest")
	c := cli{t: t, dir: t.TempDir(), server: zktest.NewServer(t, enforced).Addr}
	wantTexts(t, c.ok("status"), "healthy", "authentication required")

	// Without the membership, nothing can be promised of an ensemble.
	c = c.at(strings.Join(zktest.NewEnsemble(t, 3, enforced).Addrs(), ","))
	wantTexts(t, c.fails(exitDegraded, "/zookeeper/config", "status"), "leader", "authentication required")
	c.fails(exitDegraded, "must not stop", "status", "--ok-to-stop", "1")
	c.ok("status", "--ok-to-stop", "1", "--digest", "user:password")
}

func TestStatusFollowsAnEnsembleDown(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1), zktest.WithConfig("4lw.commands.whitelist=srvr"))
	leader, err := e.Leader()
	check(t, err)
	followers := []*zktest.Server{e.Servers()[leader.ID%3], e.Servers()[(leader.ID+1)%3]}
	c := cli{t: t, dir: t.TempDir(), server: leader.Addr}
	var report status.Report
	if c.decode(&report, "status"); len(report.Members) != 4 || report.Health != status.Healthy {
		t.Fatalf("the report is %+v", report)
	}
	for i, m := range report.Members {
		if s := e.Servers()[i]; *m.ID != s.ID || m.Address != s.Addr || m.Role != s.Mode() || m.Lag == nil {
			t.Errorf("server %d is shown as %+v", s.ID, m)
		}
	}
	c.ok("status", "--ok-to-stop", fmt.Sprint(leader.ID))
	c.fails(exitDegraded, "not a member", "status", "--ok-to-stop", "9")

	check(t, followers[0].Stop())
	wantTexts(t, c.fails(exitDegraded, "3 of 4", "status"), "down", "leader", "observer")
	c.fails(exitDegraded, "no quorum", "status", "--ok-to-stop", fmt.Sprint(followers[1].ID))
	c.ok("status", "--ok-to-stop", fmt.Sprint(followers[0].ID))
	c.ok("status", "--ok-to-stop", "4")

	check(t, followers[1].Stop())
	c.at(strings.Join(e.Addrs(), ",")).fails(exitDown, "must not stop", "status", "--timeout", "2s", "--ok-to-stop", "4")
}
