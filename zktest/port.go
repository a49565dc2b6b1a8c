package zktest

import (
	"net"
	"sync"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/accept"
)

const anyPort = "127.0.0.1:0"

// A port stays bound until its host closes, so that no other process can take
// it while the server is stopped. Meanwhile it closes what it accepts.
type port struct {
	net.Listener
	host     *host
	listener *listener // the running server's, or nil; guarded by the network's lock
}

// bind holds an address and passes its connections to handle.
func (h *host) bind(address string, handle func(*port, *wire)) (*port, error) {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	p := &port{Listener: socket, host: h}
	h.mu.Lock()
	h.ports[socket.Addr().String()] = p
	h.mu.Unlock()
	h.acceptors.Go(func() {
		accept.Loop(socket, zerolog.Nop(), func(conn net.Conn) {
			if w := (&wire{TCPConn: conn.(*net.TCPConn), owner: h}); h.track(w) {
				handle(p, w)
			}
		})
	})
	return p, nil
}

func (h *host) reserve(address string) (*port, error) {
	return h.bind(address, func(p *port, w *wire) { p.deliver(w) })
}

// reserveClientPort returns two addresses for one listener. Connections to the
// public one pass through wrap.
func (h *host) reserveClientPort(address string, wrap func(*wire) net.Conn) (public, private string, err error) {
	front, err := h.bind(address, func(p *port, w *wire) { p.deliver(wrap(w)) })
	if err != nil {
		return "", "", err
	}
	back, err := h.bind(anyPort, func(_ *port, w *wire) { front.deliver(w) })
	if err != nil {
		return "", "", err
	}
	return front.Addr().String(), back.Addr().String(), nil
}

func (p *port) deliver(conn net.Conn) {
	p.host.mu.Lock()
	l := p.listener
	p.host.mu.Unlock()
	if l != nil {
		select {
		case l.conns <- conn:
			return
		case <-l.closed:
		}
	}
	conn.Close()
}

// Listen lends a port to the server. An address that is new, as after a
// reconfig, is bound and then held like the others.
func (h *host) Listen(address string) (_ net.Listener, err error) {
	h.mu.Lock()
	p := h.ports[address]
	free := p != nil && p.host == h && p.listener == nil
	h.mu.Unlock()
	if !free {
		if p, err = h.reserve(address); err != nil {
			return nil, err
		}
	}
	l := &listener{port: p, conns: make(chan net.Conn), closed: make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	p.listener = l
	return l, nil
}

func (h *host) close() {
	h.mu.Lock()
	for _, p := range h.ports {
		if p.host == h {
			p.Close()
		}
	}
	h.mu.Unlock()
	h.acceptors.Wait()
}

// A listener is one run of a server's use of a port.
type listener struct {
	port   *port
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *listener) Addr() net.Addr { return l.port.Addr() }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() {
		l.port.host.mu.Lock()
		defer l.port.host.mu.Unlock()
		l.port.listener = nil
		close(l.closed)
	})
	return nil
}
