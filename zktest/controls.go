package zktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

// controls are the methods that act on one server or on a whole ensemble.
type controls struct {
	ensemble *Ensemble
	only     *Server // nil for all
}

// targets returns the running servers that a control acts on.
func (c controls) targets() ([]*Server, error) {
	if c.only != nil {
		if !c.only.running() {
			return nil, c.only.errorf("is not running")
		}
		return []*Server{c.only}, nil
	}
	servers := slices.DeleteFunc(c.ensemble.Servers(), func(s *Server) bool { return !s.running() })
	if len(servers) == 0 {
		return nil, errors.New("zktest: no server is running")
	}
	return servers, nil
}

func (c controls) await(what string, done func() bool) error {
	for start := time.Now(); !done(); time.Sleep(min(time.Since(start)/8, 10*time.Millisecond)) {
		servers, err := c.targets()
		if err != nil {
			return err
		}
		if time.Since(start) > patience {
			return fmt.Errorf("zktest: waited %v for %s: %s", patience, what, modes(servers))
		}
	}
	return nil
}

// WaitReady waits until the server, or each running server of the ensemble,
// takes writes. Like every wait here, it gives up after 30 seconds.
func (c controls) WaitReady() error {
	return c.await("a quorum", func() bool {
		servers, err := c.targets()
		return err == nil && !slices.ContainsFunc(servers, func(s *Server) bool { return !s.serving() })
	})
}

func (c controls) connections() (conns []*clientConn) {
	servers, _ := c.targets()
	for _, s := range servers {
		conns = append(conns, s.clients.open()...)
	}
	return slices.DeleteFunc(conns, func(conn *clientConn) bool { return conn.session.Load() == 0 })
}

// Sessions returns the ids of the sessions that are connected, in order.
func (c controls) Sessions() (ids []int64) {
	for _, conn := range c.connections() {
		ids = append(ids, conn.session.Load())
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// DropConnection closes a session's connection. The session lives on if its
// client reconnects in time.
func (c controls) DropConnection(session int64) error {
	err := fmt.Errorf("zktest: session %s is not connected", protocol.SessionName(session))
	for _, conn := range c.connections() {
		if conn.session.Load() == session {
			conn.Close()
			err = nil
		}
	}
	return err
}

// ExpireSession ends a session at once, connected or not. Its ephemeral znodes
// go, and its client learns of the expiry when it reconnects.
func (c controls) ExpireSession(session int64) error {
	hello, known := c.ensemble.handshakes.Load(session)
	if !known {
		return fmt.Errorf("zktest: no client has opened session %s", protocol.SessionName(session))
	}
	expired := make(chan struct{})
	c.ensemble.expiring.Store(session, expired)
	defer close(expired)
	defer c.ensemble.expiring.CompareAndDelete(session, expired)
	// A local session exists only where it is connected.
	for _, s := range c.ensemble.Servers() {
		if c.only == nil && slices.Contains(s.Sessions(), session) && s.serving() {
			c.only = s
		}
	}
	// A client that was already reconnecting may take its session back before the close arrives.
	for resumed, deadline := false, time.Now().Add(patience); ; resumed = true {
		conn, err := c.connect(hello.(protocol.Handshake))
		if errors.Is(err, protocol.ErrSessionExpired) && resumed {
			return nil
		}
		if err == nil {
			if err = conn.CloseSession(); err != nil && time.Now().Before(deadline) {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("zktest: cannot expire session %s: %w", protocol.SessionName(session), err)
		}
		return nil
	}
}

// LoseNextReply lets the next write from any client take effect, then closes
// that client's connection in place of the reply. Opening or closing a session
// does not count as a write.
func (c controls) LoseNextReply() error {
	servers, err := c.targets()
	once := new(atomic.Bool)
	once.Store(true)
	for _, s := range servers {
		s.clients.loseReply.Store(once)
	}
	return err
}

// DelayReplies holds back all that is sent to clients for at least delay, until
// the next call or a restart. A delay of 0 lets go of what is being held.
func (c controls) DelayReplies(delay time.Duration) error {
	servers, err := c.targets()
	for _, s := range servers {
		s.clients.setDelay(delay)
	}
	return err
}

// connect opens a connection that no fault applies to.
func (c controls) connect(hello protocol.Handshake) (conn *client.Conn, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	waitErr := c.await("a server that takes clients", func() bool {
		servers, _ := c.targets()
		return slices.ContainsFunc(servers, func(s *Server) bool {
			if !s.serving() {
				return false
			}
			conn, err = client.Dial(ctx, s.controlAddr, hello)
			return err == nil || errors.Is(err, protocol.ErrSessionExpired)
		})
	})
	return conn, errors.Join(waitErr, err)
}
