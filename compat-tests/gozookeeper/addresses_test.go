package gozookeeper

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/zktest"
)

var namedVoters = []string{"server.1=s1.test:2888:3888", "server.2=s2.test:2888:3888", "server.3=s3.test:2888:3888"}

func TestPeerNameResolvesLate(t *testing.T) {
	t.Parallel()
	var dns names
	e := zktest.NewEnsemble(t, 3, dns.option(t, namedVoters...))
	servers := e.Servers()
	for _, s := range servers {
		check(t, s.Stop())
	}
	dns.hide(func(host string) bool { return host != "s1.test" })
	check(t, errors.Join(servers[0].Restart(), servers[1].Restart()))
	wantNoQuorum(t, servers[:2]...)

	// Every port is new after a restart, as if each name had moved.
	dns.hide(func(host string) bool { return host == "s3.test" })
	w := startWriter(t, servers[:2]...)
	dns.hide(func(string) bool { return false })
	check(t, servers[2].Restart())
	w.verify(servers...)
}

func TestEitherOfTwoAddressesIsEnough(t *testing.T) {
	t.Parallel()
	var dns names
	var lines []string
	for id := 1; id <= 3; id++ {
		lines = append(lines, fmt.Sprintf("server.%d=a%[1]d.test:2888:3888|b%[1]d.test:2888:3888", id))
	}
	e := zktest.NewEnsemble(t, 3, zktest.WithConfig("multiAddress.enabled=true"), dns.option(t, lines...))
	w := startWriter(t, e.Servers()...)
	for _, lost := range []string{"a", "b"} {
		dns.hide(func(host string) bool { return strings.HasPrefix(host, lost) })
		for _, s := range e.Servers() {
			check(t, e.Partition(s))
		}
		awaitMode(t, "looking", e.Servers()...)
		e.Heal()
		w.awaitMore(20)
	}
	w.verify(e.Servers()...)
}

func TestObserverFollowsAFollower(t *testing.T) {
	t.Parallel()
	var dns names
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1), zktest.WithConfig("observerMasterPort=2191"),
		dns.option(t, append([]string{"server.4=s4.test:2888:3888:observer"}, namedVoters...)...))
	observer := e.Servers()[3]
	leader, others := roles(t, e)
	// At the first start, the followers may not have been ready for it.
	check(t, observer.Stop())
	dns.dialed.Clear()
	check(t, errors.Join(observer.Restart(), observer.WaitReady()))
	if _, direct := dns.dialed.Load(fmt.Sprintf("s%d.test:2888", leader.ID)); direct {
		t.Fatal("the observer dialled the leader")
	}

	c := connect(t, observer)
	c.create("/e", "", zk.FlagEphemeral)
	abandon(t, observer, "/abandoned")
	eventually(t, "a silent session expires", func() bool { return !c.has("/abandoned") })
	w := startWriter(t, observer)
	for _, follower := range others[:2] {
		check(t, follower.Kill())
		w.awaitMore(20)
		check(t, errors.Join(follower.Restart(), e.WaitReady()))
	}
	c.wantOwner("/e")
	w.verify(e.Servers()...)
}
