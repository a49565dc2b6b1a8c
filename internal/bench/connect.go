package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const sessionTimeout = 30 * time.Second

var errClosed = errors.New("the server closed the connection")

// connect opens sessions on the servers in turn.
func (t *Tree) connect(ctx context.Context, count int) ([]*client.Conn, error) {
	var conns []*client.Conn
	for i := range count {
		addr := t.Servers[i%len(t.Servers)]
		conn, err := t.Dialer.Dial(ctx, addr, client.NewSession(sessionTimeout))
		if err == nil {
			conns = append(conns, conn)
			// This server may not have applied the previous phase yet.
			err = do(conn, protocol.Op{Code: protocol.OpSync, Path: []byte("/")})
		}
		if err == nil && t.LogIn != nil {
			err = t.LogIn(conn)
		}
		if err == nil {
			continue
		}
		disconnect(conns)
		if errors.Is(explain(err), errClosed) {
			return nil, fmt.Errorf("%s closed connection %d of %d: it is not serving, or maxClientCnxns is too low", addr, i+1, count)
		}
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	return conns, nil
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
