package network

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
)

// A stream is one connection through a route.
type stream struct {
	Route
	network *Network
	ctx     context.Context
	abort   context.CancelFunc
}

func (n *Network) accept(listener net.Listener, route Route) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s := &stream{Route: route, network: n}
		s.ctx, s.abort = context.WithCancel(n.ctx)
		n.mu.Lock()
		n.streams[s] = true
		n.mu.Unlock()
		n.workers.Go(func() {
			s.run(conn.(*net.TCPConn))
			s.abort()
			n.mu.Lock()
			defer n.mu.Unlock()
			delete(n.streams, s)
		})
	}
}

func (s *stream) run(caller *net.TCPConn) {
	defer s.own(caller)()
	out, back := direction{s.From, s.To}, direction{s.To, s.From}
	if !s.network.travel(s.ctx, out) || !s.network.travel(s.ctx, back) { // a handshake needs both
		return
	}
	conn, err := new(net.Dialer).DialContext(s.ctx, "tcp", s.Target)
	if err != nil {
		return
	}
	callee := conn.(*net.TCPConn)
	defer s.own(callee)()
	if s.Greeting != nil {
		greeting, err := s.Greeting(caller)
		if err != nil {
			return
		}
		_, _ = callee.Write(greeting) // a failure shows again in pump
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { s.pump(caller, callee, out) })
	s.pump(callee, caller, back)
	pumps.Wait()
}

// own resets conn if the stream is aborted, and returns its orderly close.
func (s *stream) own(conn *net.TCPConn) (release func()) {
	stop := context.AfterFunc(s.ctx, func() {
		_ = conn.SetLinger(0)
		conn.Close()
	})
	return func() {
		if stop() {
			conn.Close()
		}
	}
}

func (s *stream) pump(from, to *net.TCPConn, d direction) {
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		if !s.network.travel(s.ctx, d) {
			return
		}
		if errors.Is(err, io.EOF) {
			_ = to.CloseWrite()
			return
		}
		if err == nil {
			_, err = to.Write(buf[:n])
		}
		if err != nil {
			s.abort()
			return
		}
	}
}
