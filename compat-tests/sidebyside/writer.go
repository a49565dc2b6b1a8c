package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// attemptTimeout moves the writer on from a server that accepts and never answers.
const attemptTimeout = 2 * time.Second

// A writer sets one ephemeral znode over and over, in one session. It has no
// back-off, so the pauses that it sees are the servers' own.
type writer struct {
	servers []*launch.Member
	current int
	conn    *client.Conn
	path    []byte

	last         protocol.Stat
	lastAt       time.Time
	longestPause time.Duration
}

func newWriter(ctx context.Context, servers []*launch.Member) (*writer, error) {
	conn, err := servers[0].WaitSession(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{servers: servers, conn: conn, path: fmt.Appendf(nil, "/writer-%x", uint64(conn.Session.Session)), lastAt: time.Now()}
	acl := protocol.AppendACL(nil, protocol.OpenACL())
	reply, err := conn.Do(protocol.Op{Code: protocol.OpCreate, Path: w.path, ACL: acl, Mode: protocol.Ephemeral})
	if err = errors.Join(err, reply.Err()); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) close() { _ = w.conn.CloseSession() }

func (w *writer) writeFor(ctx context.Context, duration time.Duration) error {
	for end := time.Now().Add(duration); time.Now().Before(end); {
		if err := w.write(ctx); err != nil {
			return err
		}
	}
	return nil
}

// write returns once a write is acknowledged.
func (w *writer) write(ctx context.Context) error {
	for ctx.Err() == nil {
		reply, err := w.conn.Do(protocol.Op{Code: protocol.OpSetData, Path: w.path, Data: w.path, Version: protocol.AnyVersion})
		if err == nil {
			return w.acknowledged(reply)
		}
		if err := w.reconnect(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("writing through the failover: %w", ctx.Err())
}

func (w *writer) acknowledged(reply client.Frame) error {
	if err := reply.Err(); err != nil {
		return fmt.Errorf("setData: %w", err)
	}
	d := jute.NewDecoder(reply.Body)
	stat := protocol.DecodeStat(&d)
	if stat.Version <= w.last.Version {
		return fmt.Errorf("an acknowledged write was lost: version %d follows %d", stat.Version, w.last.Version)
	}
	now := time.Now()
	w.last, w.lastAt, w.longestPause = stat, now, max(w.longestPause, now.Sub(w.lastAt))
	return nil
}

func (w *writer) reconnect(ctx context.Context) error {
	w.conn.Close()
	for {
		w.current = (w.current + 1) % len(w.servers)
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		conn, err := client.Dial(attempt, w.servers[w.current].Addr, w.conn.Resume())
		cancel()
		if err == nil {
			w.conn = conn
			return nil
		}
		if errors.Is(err, protocol.ErrSessionExpired) || ctx.Err() != nil {
			return fmt.Errorf("resuming the session: %w", err)
		}
		time.Sleep(time.Millisecond)
	}
}
