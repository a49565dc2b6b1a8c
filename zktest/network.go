package zktest

import (
	"context"
	"errors"
	"net"
	"sync"
)

var errUnreachable = errors.New("the server is stopped or partitioned")

// A network knows who holds each port, and every open connection, so that it
// can cut them.
type network struct {
	mu    sync.Mutex
	ports map[string]*port
	wires map[*wire]struct{}
	hosts []*host
	// lastSide numbers the partitions.
	lastSide int
}

func newNetwork() *network {
	return &network{ports: map[string]*port{}, wires: map[*wire]struct{}{}}
}

// A host is one server's sockets. The network's lock guards its fields.
type host struct {
	*network
	acceptors sync.WaitGroup
	side      int
	unplugged bool
}

// A wire is one end of a connection. Only the end that dialled knows its target.
type wire struct {
	*net.TCPConn
	owner, target *host
}

func (w *wire) Close() error {
	w.owner.mu.Lock()
	delete(w.owner.wires, w)
	w.owner.mu.Unlock()
	return w.TCPConn.Close()
}

func (n *network) newHost() *host {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts = append(n.hosts, &host{network: n})
	return n.hosts[len(n.hosts)-1]
}

func (w *wire) cut() bool {
	return w.owner.unplugged || w.target != nil && (w.target.unplugged || w.target.side != w.owner.side)
}

// change applies an edit and breaks the connections that it cuts.
func (n *network) change(edit func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit()
	for w := range n.wires {
		if w.cut() {
			w.TCPConn.Close()
		}
	}
}

func (n *network) partition(hosts []*host) {
	n.change(func() {
		n.lastSide++
		for _, h := range hosts {
			h.side = n.lastSide
		}
	})
}

func (n *network) heal() {
	n.change(func() {
		for _, h := range n.hosts {
			h.side = 0
		}
	})
}

func (h *host) unplug() { h.change(func() { h.unplugged = true }) }
func (h *host) plug()   { h.change(func() { h.unplugged = false }) }

func (h *host) reaches(other *host) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.side == other.side
}

// Dial connects to a peer. It fails where a real dial would be refused, which
// a port that is held would not show.
func (h *host) Dial(ctx context.Context, address string) (net.Conn, error) {
	w := &wire{owner: h}
	refused := &net.OpError{Op: "dial", Net: "tcp", Err: errUnreachable}
	h.mu.Lock()
	p := h.ports[address]
	if p != nil {
		w.target = p.host
	}
	reachable := !w.cut() && (p == nil || p.listener != nil)
	h.mu.Unlock()
	if !reachable {
		return nil, refused
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if w.TCPConn = conn.(*net.TCPConn); !h.track(w) {
		return nil, refused
	}
	return w, nil
}

// track records a new connection, or closes it if it is already cut.
func (n *network) track(w *wire) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if w.cut() {
		w.TCPConn.Close()
		return false
	}
	n.wires[w] = struct{}{}
	return true
}
