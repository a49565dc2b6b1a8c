package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	sessionTimeout = 30 * time.Second
	// connectingAtOnce stays under Apache's listen backlog of 50.
	connectingAtOnce = 32
)

var errClosed = errors.New("the server closed the connection")

// connect opens sessions, spread evenly over the servers.
func (t *Tree) connect(ctx context.Context, count int) ([]*client.Conn, error) {
	conns := make([]*client.Conn, count)
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(connectingAtOnce)
	for i := 0; i < count && !failed.Load(); i++ {
		group.Go(func() (err error) {
			addr := t.Servers[i%len(t.Servers)]
			if conns[i], err = t.open(ctx, addr); err == nil {
				return nil
			}
			failed.Store(true)
			if errors.Is(explain(err), errClosed) {
				return fmt.Errorf("%s closed connection %d of %d: it is not serving, or maxClientCnxns is too low", addr, i+1, count)
			}
			return fmt.Errorf("cannot connect: %w", err)
		})
	}
	if err := group.Wait(); err != nil {
		disconnect(slices.DeleteFunc(conns, func(conn *client.Conn) bool { return conn == nil }))
		return nil, err
	}
	return conns, nil
}

// open may return both a session and an error.
func (t *Tree) open(ctx context.Context, addr string) (*client.Conn, error) {
	conn, err := t.Dialer.Dial(ctx, addr, client.NewSession(sessionTimeout))
	if err == nil {
		// This server may not have applied the previous phase yet.
		err = do(conn, protocol.Op{Code: protocol.OpSync, Path: []byte("/")})
	}
	if err == nil && t.LogIn != nil {
		err = t.LogIn(conn)
	}
	return conn, err
}

// disconnect ends the sessions. One that cannot be ended expires.
func disconnect(conns []*client.Conn) {
	var closing sync.WaitGroup
	for _, conn := range conns {
		closing.Go(func() { _ = conn.CloseSession() })
	}
	closing.Wait()
}

func do(conn *client.Conn, op protocol.Op) error {
	reply, err := conn.Do(op)
	if err == nil {
		err = reply.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Path, explain(err))
	}
	return nil
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return errClosed
	}
	return err
}
