//go:build interop

package mixed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

// A load is a set of sessions that write without end, moving to another server
// when theirs fails, and that remember what was acknowledged.
type load struct {
	c       *cluster
	addrs   []string
	writers []*writer
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type writer struct {
	session   int64
	ephemeral string

	mu       sync.Mutex
	password []byte
	created  []string
	failure  error
}

// newLoad returns a load with no writers, for the given members.
func (c *cluster) newLoad(members ...*launch.Member) *load {
	l := &load{c: c}
	for _, m := range members {
		l.addrs = append(l.addrs, m.Addr)
	}
	l.ctx, l.cancel = context.WithCancel(c.t.Context())
	c.t.Cleanup(l.cancel)
	return l
}

// add turns a session into a writer that also holds an ephemeral znode.
func (l *load) add(s *session) *writer {
	l.c.t.Helper()
	w := &writer{session: s.Session.Session, password: s.Session.Password}
	w.ephemeral = "/held-by-" + protocol.SessionName(w.session)
	s.do(create(w.ephemeral, protocol.Ephemeral))
	l.writers = append(l.writers, w)
	l.running.Go(func() {
		err := w.run(l.ctx, s.Conn, l.addrs)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.failure = err
	})
	return w
}

func (w *writer) run(ctx context.Context, conn *client.Conn, addrs []string) error {
	defer func() { conn.Close() }()
	for n := 0; ctx.Err() == nil; n++ {
		op := create(fmt.Sprintf("/%s-%d", protocol.SessionName(w.session), n), protocol.Persistent)
		op.Data = op.Path
		reply, err := conn.Do(op)
		switch {
		case err == nil && reply.Code == protocol.OK:
			w.mu.Lock()
			w.created = append(w.created, string(op.Path))
			w.mu.Unlock()
			time.Sleep(50 * time.Millisecond) // leaves the machine to the starting servers
		// A handshake that was given up on can still move the session.
		case err != nil || reply.Code == protocol.ErrSessionMoved:
			conn.Close()
			next, err := w.reconnect(ctx, conn.Resume(), addrs, n)
			if next == nil {
				return err
			}
			conn = next
		default:
			return fmt.Errorf("creating %s: %w", op.Path, reply.Code)
		}
	}
	return nil
}

// reconnect returns no connection and no error if the load ends first.
func (w *writer) reconnect(ctx context.Context, hello protocol.Handshake, addrs []string, first int) (*client.Conn, error) {
	for try := 0; ctx.Err() == nil; try++ {
		// A starting Apache can accept a connection and never answer it.
		conn, err := dial(ctx, addrs[(first+try)%len(addrs)], hello, time.Second+time.Duration(try)*100*time.Millisecond)
		if errors.Is(err, protocol.ErrSessionExpired) {
			return nil, err
		}
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.password = conn.Session.Password
			return conn, nil
		}
		time.Sleep(30 * time.Millisecond)
	}
	return nil, nil
}

func (w *writer) state() (password []byte, created []string, failure error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != nil {
		failure = fmt.Errorf("session %s: %w", protocol.SessionName(w.session), w.failure)
	}
	return w.password, w.created, failure
}

// advance waits until every writer has had some more writes acknowledged.
func (l *load) advance() {
	l.c.t.Helper()
	var goals []int
	for _, w := range l.writers {
		_, created, _ := w.state()
		goals = append(goals, len(created)+3)
	}
	l.c.eventually(func() error {
		for i, w := range l.writers {
			_, created, failure := w.state()
			l.c.must(failure)
			if len(created) < goals[i] {
				return fmt.Errorf("session %s cannot write", protocol.SessionName(w.session))
			}
		}
		return nil
	})
}

// finish stops the writers, which keep their sessions, and verifies the ensemble.
func (l *load) finish() tree {
	l.c.t.Helper()
	l.advance()
	l.cancel()
	l.running.Wait()
	final := l.c.verify()
	l.c.must(l.losses(final))
	return final
}

// losses reports what was acknowledged and is not in the tree.
func (l *load) losses(final tree) error {
	var lost []error
	for _, w := range l.writers {
		_, created, failure := w.state()
		lost = append(lost, failure)
		if final[w.ephemeral].EphemeralOwner != w.session {
			lost = append(lost, fmt.Errorf("the ephemeral %s is lost", w.ephemeral))
		}
		if i := slices.IndexFunc(created, func(path string) bool { return final[path].Data != path }); i >= 0 {
			lost = append(lost, fmt.Errorf("the acknowledged %s is lost", created[i]))
		}
	}
	return errors.Join(lost...)
}

func TestCheckersCatchPlantedLosses(t *testing.T) {
	c := newCluster(t, launch.ApacheLatest, launch.Config{Voters: 3})
	c.boot(c.gozk, c.gozk, c.gozk)
	l := c.newLoad(c.Members...)
	w := l.add(c.connect(c.server(1)))
	whole := l.finish()

	s := c.connect(c.server(2))
	for _, path := range []string{w.created[2], w.ephemeral} {
		s.do(on(protocol.OpDelete, path))
		damaged := c.readTree(c.server(3))
		if err := l.losses(damaged); !strings.Contains(fmt.Sprint(err), path+" is lost") {
			t.Errorf("deleting %s gave the losses %v", path, err)
		}
		if whole.difference(damaged) == nil {
			t.Errorf("deleting %s made no difference", path)
		}
	}
}
