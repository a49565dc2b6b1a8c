package gozookeeper

import (
	"errors"
	"strconv"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func TestSyncShowsEveryAcknowledgedWrite(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		var sessions []*session
		for _, s := range e.Servers() {
			sessions = append(sessions, connect(t, s))
		}
		sessions[0].create("/a", "", 0)
		for i := range 50 {
			sessions[i%len(sessions)].set("/a", strconv.Itoa(i))
			for _, c := range sessions {
				check(t, errorOf(c.Sync("/a")))
				c.wantData("/a", strconv.Itoa(i))
			}
		}
	})
}

func TestDeposedLeaderAnswersNoSync(t *testing.T) {
	t.Parallel()
	var cut silentCut
	e := zktest.NewEnsemble(t, 3, cut.option(t), zktest.WithConfig("syncLimit=10"))
	old, followers := roles(t, e)
	stale := dial(t, old, client.NewSession(patience))
	cut.isolate(old)
	eventually(t, "the others go on", func() bool { return followers[0].Seed(map[string]string{"/a": "new"}) == nil })
	if reply, err := stale.Do(protocol.Op{Code: protocol.OpSync, Path: []byte("/")}); err == nil {
		t.Errorf("a leader that has missed a write answered a sync with %v", reply.Code)
	}
	awaitMode(t, "looking", old)
}

func TestServiceLastsAsLongAsAMajority(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		w := startWriter(t, e.Servers()...)
		var down []*zktest.Server
		for range len(e.Servers())/2 + 1 {
			w.awaitMore(20)
			leader, err := e.KillLeader()
			check(t, err)
			down = append(down, leader)
		}
		for _, s := range e.Servers() {
			if s.Mode() != "stopped" {
				wantNoQuorum(t, s)
			}
		}
		for _, s := range down {
			check(t, s.Restart())
			w.awaitMore(20)
		}
		w.verify(e.Servers()...)
	})
}

func TestMinorityPartitionStopsAndRejoins(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		leader, followers := roles(t, e)
		minority := append([]*zktest.Server{leader}, followers[:len(followers)/2-1]...)
		w := startWriter(t, append(minority, followers...)...)
		w.awaitMore(20)
		check(t, e.Partition(minority...))
		wantNoQuorum(t, minority...)
		w.awaitMore(20)
		e.Heal()
		w.verify(e.Servers()...)
	})
}

func TestServerCatchesUpUnderWrites(t *testing.T) {
	t.Parallel()
	shortHistory := adjust(func(o *node.Options) { o.Limits.HistoryBytes = 1 << 10 })
	for name, options := range map[string][]zktest.Option{
		"long history":  nil,
		"short history": {shortHistory, zktest.WithConfig("snapCount=50")},
		"on disk":       {zktest.WithDir(t.TempDir())},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := zktest.NewEnsemble(t, 3, options...)
			leader, followers := roles(t, e)
			w := startWriter(t, leader, followers[1])
			for _, wipe := range []bool{false, true} {
				check(t, followers[0].Kill())
				if w.awaitMore(150); wipe {
					check(t, followers[0].Wipe())
				}
				check(t, errors.Join(followers[0].Restart(), followers[0].WaitReady()))
			}
			// The server that caught up is now part of every quorum.
			check(t, leader.Kill())
			w.verify(followers...)
		})
	}
}

func TestObserversServeButDoNotVote(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(2))
	voters, observers := e.Servers()[:3], e.Servers()[3:]
	w := startWriter(t, observers...)
	w.session.create("/e", "", zk.FlagEphemeral)
	first, err := e.KillLeader()
	check(t, err)
	w.awaitMore(20)
	second, rest := roles(t, e)
	for _, s := range rest {
		if s != first && s.Mode() == "follower" {
			check(t, s.Kill())
		}
	}
	wantNoQuorum(t, second, observers[0], observers[1])
	for _, s := range voters {
		check(t, s.Restart())
	}
	check(t, e.WaitReady())
	w.session.wantOwner("/e")
	w.verify(e.Servers()...)
}

func TestHierarchicalQuorum(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 5, zktest.WithConfig("group.1=1:2:3", "group.2=4", "group.3=5"))
	oneGroup, twoGroups := e.Servers()[:3], e.Servers()[3:]
	w := startWriter(t, twoGroups...)
	check(t, e.Partition(oneGroup...))
	wantNoQuorum(t, oneGroup...)
	w.awaitMore(20)
	e.Heal()
	w.verify(e.Servers()...)
}

func TestNonMembersNeverMakeAQuorum(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3)
	leader, followers := roles(t, e)
	rest := []*zktest.Server{leader}
	for range 3 {
		outsider, err := e.AddServer()
		check(t, err)
		rest = append(rest, outsider)
	}
	conn := dial(t, leader, client.NewSession(patience))
	check(t, errors.Join(followers[0].Kill(), followers[1].Kill()))
	if reply, err := conn.Do(createOp("/a", protocol.Persistent)); err == nil {
		t.Errorf("one voter of three answered a write with %v", reply.Code)
	}
	wantNoQuorum(t, rest...)
}

func TestZxidRollsOver(t *testing.T) {
	t.Parallel()
	const lastCounter = 40
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1), adjust(func(o *node.Options) { o.Limits.LastCounter = lastCounter }))
	c := connect(t, e.Servers()...)
	_, first := c.get(c.create("/e", "", zk.FlagEphemeral))
	for _, s := range e.Servers() {
		w := startWriter(t, s)
		w.awaitMore(lastCounter)
		w.verify(e.Servers()...)
	}
	var last *zk.Stat
	eventually(t, "a write succeeds", func() bool {
		var err error
		last, err = c.Set("/e", nil, -1)
		return err == nil
	})
	if last.Mzxid>>32 < first.Czxid>>32+4 || uint32(last.Mzxid) > lastCounter || last.EphemeralOwner != c.SessionID() {
		t.Errorf("the ephemeral went from %+v to %+v", first, last)
	}
}
