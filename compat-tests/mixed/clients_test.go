//go:build interop

package mixed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

func TestClientsOnEveryMember(t *testing.T) {
	underEachLeader(t, launch.Config{Voters: 3, Observers: 2}, func(c *cluster, leading *launch.Program) {
		c.boot(c.gozk, c.apache, leading, c.gozk, c.apache)
		c.wantMode(launch.Follower, c.server(1), c.server(2))
		c.wantMode(launch.Observer, c.server(4), c.server(5))
		c.tryClients(c.Members...)
		c.verify()
	})
}

func (c *cluster) wantMode(mode string, members ...*launch.Member) {
	c.t.Helper()
	for _, m := range members {
		_, err := m.WaitMode(c.t.Context(), mode)
		c.must(err)
	}
}

// tryClients uses the whole service through each of the members.
func (c *cluster) tryClients(members ...*launch.Member) {
	c.t.Helper()
	c.undisturbed(func() {
		for _, m := range members {
			c.tryWrites(m)
			c.tryWatches(m)
			c.tryMoves(m)
		}
		c.tryExpiry(members)
	})
}

// undisturbed fails if a member resyncs during work, which could hide a fault.
func (c *cluster) undisturbed(work func()) {
	c.t.Helper()
	before := c.syncCounts()
	work()
	c.leader()
	if after := c.syncCounts(); !slices.Equal(before, after) {
		c.t.Fatalf("the members' sync counts went from %v to %v", before, after)
	}
}

// tryWatches has each member write, and a client of m see it after a sync.
func (c *cluster) tryWatches(m *launch.Member) {
	watcher := c.connect(m)
	root := watcher.do(create("/watched-", protocol.PersistentSequential)).Text()
	path := root + "/child"
	watch := func(want protocol.Code, code protocol.Opcode, path string) {
		watcher.want(want, protocol.Op{Code: code, Path: []byte(path), Watch: true})
	}
	saw := func(want ...client.Event) {
		watcher.sync()
		events := watcher.TakeEvents()
		for i := range events {
			events[i].Zxid = 0
		}
		watcher.equal("events", events, want)
	}
	for _, other := range c.running() {
		writer := c.connect(other)
		watch(protocol.ErrNoNode, protocol.OpExists, path)
		writer.do(create(path, protocol.Ephemeral))
		saw(client.Event{Type: protocol.EventCreated, Path: path})

		watch(protocol.OK, protocol.OpGetData, path)
		writer.do(set(path, other.String()))
		saw(client.Event{Type: protocol.EventDataChanged, Path: path})
		watcher.equal("data", watcher.do(on(protocol.OpGetData, path)).Text(), other.String())

		watch(protocol.OK, protocol.OpGetData, path)
		watch(protocol.OK, protocol.OpGetChildren, root)
		writer.end()
		saw(client.Event{Type: protocol.EventDeleted, Path: path}, client.Event{Type: protocol.EventChildrenChanged, Path: root})
	}
	watcher.end()
}

// tryMoves takes a session from m to each other member and back.
func (c *cluster) tryMoves(m *launch.Member) {
	s := c.connect(m)
	path := s.do(create("/moving-", protocol.EphemeralSequential)).Text()
	for _, other := range c.running() {
		// A leader cannot tell a move between members that share a link.
		if other == m || slices.Contains(c.oneLink, other) {
			continue
		}
		moved := c.handshake(other, s.Resume())
		moved.do(set(path, "moved"))
		// Apache's leader closes a connection that it knows to be stale.
		if reply, err := s.Do(set(path, "stale")); err == nil {
			s.equal("a write on the old connection", reply.Code, protocol.ErrSessionMoved)
		}
		s.Close()
		s = moved.moveTo(m)
		s.sync()
		s.equal("data", s.do(on(protocol.OpGetData, path)).Text(), "moved")
	}
	forged := s.Resume()
	forged.Password = make([]byte, protocol.PasswordSize)
	c.wantExpired(m, forged)
	s = s.moveTo(m) // Apache has closed the true connection too
	s.end()
	for _, other := range c.running() {
		c.wantExpired(other, s.Resume())
	}
}

// tryExpiry has on each member a session that only pings, and a younger one
// that is silent. The leader must end the second kind alone.
func (c *cluster) tryExpiry(members []*launch.Member) {
	const timeout = 10 * time.Second
	var pinging, silent []*session
	ping := func() {
		for _, s := range pinging {
			s.SendXid(protocol.XidPing, protocol.OpPing, nil)
			c.must(s.Flush())
			_, err := s.Next()
			c.must(err)
		}
	}
	name := func(s *session) string { return "/expiring-" + protocol.SessionName(s.Session.Session) }
	open := func(timeout time.Duration) (sessions []*session) {
		for _, m := range members {
			s := c.handshake(m, client.NewSession(timeout))
			s.do(create(name(s), protocol.Ephemeral))
			sessions = append(sessions, s)
		}
		return sessions
	}
	pinging, silent = open(timeout), open(timeout+time.Second)

	witness := c.connect(members[0])
	witness.sync()
	c.eventually(func() error {
		ping()
		var left []error
		for _, s := range silent {
			left = append(left, witness.gone(name(s)))
		}
		return errors.Join(left...)
	})
	for _, s := range pinging {
		s.do(set(name(s), "alive"))
		s.end()
	}
	for _, s := range silent {
		c.wantExpired(s.on, s.Resume())
	}
}

func TestLocalSessionsUpgrade(t *testing.T) {
	config := launch.Config{Voters: 3, Lines: []string{"localSessionsEnabled=true", "localSessionsUpgradingEnabled=true"}}
	underEachLeader(t, config, func(c *cluster, leading *launch.Program) {
		c.boot(c.gozk, c.apache, leading)
		c.undisturbed(func() {
			for i, m := range c.Members {
				others := slices.Delete(slices.Clone(c.Members), i, i+1)
				s := c.connect(m)
				s.do(create("/by-local-", protocol.PersistentSequential))
				for _, other := range others {
					c.wantExpired(other, s.Resume())
				}
				s = s.moveTo(m)

				s.do(create("/upgraded", protocol.Ephemeral))
				for _, other := range others {
					s = s.moveTo(other)
					s.equal("owner", protocol.DecodeStat(s.do(set("/upgraded", ""))).EphemeralOwner, s.Session.Session)
				}
				s.end()

				s = c.connect(m)
				s.equal("upgrade by multi", s.multi(create("/upgraded", protocol.Ephemeral)), []protocol.Code{protocol.OK})
				s.moveTo(others[0]).end()
			}
		})
		if _, ok := c.verify()["/upgraded"]; ok {
			c.t.Error("an ephemeral outlived its upgraded session")
		}
	})
}

// A transaction that listed all of these paths would be too large for Apache
// to receive, or to read back from its log.
func TestClosingASessionWithHugeEphemerals(t *testing.T) {
	c := newCluster(t, launch.ApacheLatest, launch.Config{Voters: 3})
	c.boot(c.gozk, c.apache, c.gozk)
	var creates []protocol.Op
	for i := range 1300 {
		creates = append(creates, create(fmt.Sprintf("/huge-%02000d", i), protocol.Ephemeral))
	}
	c.undisturbed(func() {
		for _, m := range c.Members {
			s := c.connect(m)
			s.doAll(creates)
			s.end()
		}
		c.verify()
	})
	c.restart(c.server(2))
	for path := range c.verify() {
		if strings.HasPrefix(path, "/huge-") {
			t.Fatal("an ephemeral outlived its session")
		}
	}
}
