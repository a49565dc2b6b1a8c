package gozookeeper

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/node/fixture"
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/quorum/membership"
	"github.com/gozk/gozk/zktest"
)

// adjust changes each server's options before it starts.
func adjust(change func(*node.Options)) zktest.Option {
	return func(s *fixture.Settings) { s.Adjust = append(s.Adjust, change) }
}

type dialFunc func(ctx context.Context, address string) (net.Conn, error)

// sockets is a peer.Sockets made of two functions.
type sockets struct {
	dial   dialFunc
	listen func(address string) (net.Listener, error)
}

func (s sockets) Dial(ctx context.Context, address string) (net.Conn, error) {
	return s.dial(ctx, address)
}
func (s sockets) Listen(address string) (net.Listener, error) { return s.listen(address) }

// onDial passes each connection that a server makes through wrap.
func onDial(wrap func(from int64, address string, conn net.Conn) (net.Conn, error)) zktest.Option {
	return adjust(func(o *node.Options) {
		inner, id := o.Sockets, o.Config.ServerID
		o.Sockets = sockets{listen: inner.Listen, dial: func(ctx context.Context, address string) (net.Conn, error) {
			conn, err := inner.Dial(ctx, address)
			if err != nil {
				return nil, err
			}
			return wrap(id, address, conn)
		}}
	})
}

func peerPorts(s *zktest.Server) membership.Address {
	members, err := membership.Parse([]byte(s.Spec()))
	if err != nil {
		panic(err)
	}
	return members.Servers()[0].Addresses[0]
}

// A silentCut makes the followers give up on a leader that notices nothing.
type silentCut struct {
	victim atomic.Pointer[zktest.Server]
	conns  sync.Map
}

type silentConn struct {
	net.Conn
	isCut func() bool
}

func (c *silentCut) option(t *testing.T) zktest.Option {
	t.Cleanup(func() {
		for conn := range c.conns.Range {
			conn.(*silentConn).Conn.Close()
		}
	})
	return onDial(func(from int64, address string, conn net.Conn) (net.Conn, error) {
		silent := &silentConn{conn, func() bool {
			s := c.victim.Load()
			return s != nil && (from == s.ID || address == peerPorts(s).Quorum() || address == peerPorts(s).Election())
		}}
		if c.conns.Store(silent, nil); silent.isCut() {
			return nil, errors.Join(errors.New("isolated"), conn.Close())
		}
		return silent, nil
	})
}

func (c *silentCut) isolate(s *zktest.Server) {
	c.victim.Store(s)
	for conn := range c.conns.Range {
		if conn := conn.(*silentConn); conn.isCut() {
			_ = conn.SetDeadline(time.Now())
		}
	}
}

func (c *silentConn) Write(p []byte) (int, error) {
	if c.isCut() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func (c *silentConn) Close() error {
	if c.isCut() {
		return nil
	}
	return c.Conn.Close()
}

// names stands in for DNS and for several machines: a server that listens on an
// address under .test gets a free loopback port, which dials then find.
type names struct {
	bound sync.Map // address to the one on loopback
	// hidden says which hosts do not resolve.
	hidden atomic.Pointer[func(host string) bool]
	dialed sync.Map // addresses that were reached
}

func (n *names) hide(hidden func(host string) bool) { n.hidden.Store(&hidden) }

func (n *names) resolve(address string) error {
	host, _, _ := net.SplitHostPort(address)
	if hidden := n.hidden.Load(); hidden != nil && (*hidden)(host) {
		return &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return nil
}

// option gives the servers these lines in place of their own.
func (n *names) option(t *testing.T, lines ...string) zktest.Option {
	members, err := membership.Parse([]byte(strings.Join(lines, "\n")))
	check(t, err)
	return adjust(func(o *node.Options) { o.Config.Members, o.Sockets = members, n.over(o.Sockets) })
}

func (n *names) over(inner peer.Sockets) peer.Sockets {
	listen := func(address string) (net.Listener, error) {
		if !strings.Contains(address, ".test:") {
			return inner.Listen(address)
		}
		if err := n.resolve(address); err != nil {
			return nil, err
		}
		listener, err := inner.Listen("127.0.0.1:0")
		if err == nil {
			n.bound.Store(address, listener.Addr().String())
		}
		return listener, err
	}
	return sockets{listen: listen, dial: func(ctx context.Context, address string) (net.Conn, error) {
		if err := n.resolve(address); err != nil {
			return nil, err
		}
		actual, ok := n.bound.Load(address)
		if !ok {
			return nil, errors.New("connection refused")
		}
		conn, err := inner.Dial(ctx, actual.(string))
		if err == nil {
			n.dialed.Store(address, nil)
		}
		return conn, err
	}}
}
