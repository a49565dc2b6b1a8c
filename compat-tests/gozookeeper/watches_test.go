package gozookeeper

import (
	"errors"
	"strconv"
	"testing"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/zktest"
)

// watch sets a watch of one kind, and returns a check that it fires as given.
func (s *session) watch(kind, name string) func(zk.EventType) {
	s.t.Helper()
	var events <-chan zk.Event
	var err error
	switch kind {
	case "exists":
		_, _, events, err = s.ExistsW(name)
	case "data":
		_, _, events, err = s.GetW(name)
	case "children":
		_, _, events, err = s.ChildrenW(name)
	}
	check(s.t, err)
	return func(want zk.EventType) {
		s.t.Helper()
		if event := receive(s.t, events); event.Type != want || event.Path != name {
			s.t.Fatalf("the %s watch on %s gave %+v, want %v", kind, name, event, want)
		}
	}
}

func TestWatchesFire(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c, other := connect(t, s), connect(t, s)
		exists := c.watch("exists", "/a")
		other.create("/a", "", 0)
		exists(zk.EventNodeCreated)

		data, children := c.watch("data", "/a"), c.watch("children", "/a")
		other.set("/a", "new")
		other.create("/a/e", "", zk.FlagEphemeral)
		data(zk.EventNodeDataChanged)
		children(zk.EventNodeChildrenChanged)

		data, children = c.watch("data", "/a/e"), c.watch("children", "/a/e")
		other.Close()
		data(zk.EventNodeDeleted)
		children(zk.EventNodeDeleted)
	})
}

func TestEventComesBeforeTheNewData(t *testing.T) {
	t.Parallel()
	_, followers := roles(t, zktest.NewEnsemble(t, 3))
	reader, writer := connect(t, followers[0]), connect(t, followers[1])
	reader.create("/a", "", 0)
	for i := range 100 {
		_, _, events, err := reader.GetW("/a")
		check(t, err)
		writer.set("/a", strconv.Itoa(i))
		for data := ""; data != strconv.Itoa(i); {
			data, _ = reader.get("/a")
		}
		wantEqual(t, "the number of events on seeing new data", len(events), 1)
	}
}

func TestWatchesMoveWithTheirSession(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, zktest.NewEnsemble(t, 3))
	c, other := connect(t, followers...), connect(t, leader)
	c.create("/missed", "", 0)
	c.create("/later", "", 0)
	missed, created, later := c.watch("data", "/missed"), c.watch("exists", "/new"), c.watch("children", "/later")
	check(t, followers[0].DelayReplies(patience))
	other.set("/missed", "while the client hears nothing")
	other.create("/new", "", 0)
	check(t, followers[0].Kill())
	missed(zk.EventNodeDataChanged)
	created(zk.EventNodeCreated)
	other.create("/later/child", "", 0)
	later(zk.EventNodeChildrenChanged)
}

func TestLockExcludesAcrossServers(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		const rounds = 10
		check(t, e.Seed(map[string]string{"/count": "0"}))
		var group errgroup.Group
		for _, s := range e.Servers() {
			c := connect(t, s)
			group.Go(func() (err error) {
				for i := 0; i < rounds && err == nil; i++ {
					err = incrementUnderLock(c.Conn)
				}
				return err
			})
		}
		check(t, group.Wait())
		wantTrees(t, map[string]string{"/lock": "", "/count": strconv.Itoa(rounds * len(e.Servers()))}, e.Servers()...)
	})
}

func incrementUnderLock(c *zk.Conn) error {
	lock := zk.NewLock(c, "/lock", open)
	if err := lock.Lock(); err != nil {
		return err
	}
	data, _, readErr := c.Get("/count")
	count, parseErr := strconv.Atoi(string(data))
	_, writeErr := c.Set("/count", []byte(strconv.Itoa(count+1)), -1)
	return errors.Join(readErr, parseErr, writeErr, lock.Unlock())
}

func TestLockPassesOnWhenItsHolderExpires(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		holder, waiter := connect(t, s), connect(t, s)
		check(t, zk.NewLock(holder.Conn, "/lock", open).Lock())
		locked := make(chan error, 1)
		go func() { locked <- zk.NewLock(waiter.Conn, "/lock", open).Lock() }()
		eventually(t, "the waiter queues", func() bool {
			_, stat := holder.get("/lock")
			return stat.NumChildren == 2
		})
		wantEqual(t, "the number of second holders", len(locked), 0)
		check(t, s.ExpireSession(holder.SessionID()))
		check(t, receive(t, locked))
		eventually(t, "the holder learns of its expiry", holder.expired.Load)
	})
}
