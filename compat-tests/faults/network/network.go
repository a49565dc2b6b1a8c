// Package network carries TCP between numbered nodes through proxies on
// loopback, and can cut, slow and reset each direction.
package network

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

// Clients is the node from which all clients connect.
const Clients = 0

// A Route takes one node's connections to one port of another.
type Route struct {
	From, To       int
	Listen, Target string
	// Greeting, if set, reads the start of a connection and returns what to send instead.
	Greeting func(io.Reader) ([]byte, error)
}

type direction struct{ from, to int }

// A Network is a set of routes. Its methods are for one goroutine at a time.
type Network struct {
	routes    []Route
	listeners map[int][]net.Listener
	workers   sync.WaitGroup
	ctx       context.Context
	stop      context.CancelFunc

	mu      sync.Mutex
	cuts    map[direction]chan struct{} // closed when the cut heals
	delays  map[direction]time.Duration
	streams map[*stream]bool
}

// New returns a network in which every node is down.
func New(routes []Route) *Network {
	ctx, stop := context.WithCancel(context.Background())
	return &Network{
		routes: routes, ctx: ctx, stop: stop, listeners: map[int][]net.Listener{},
		cuts: map[direction]chan struct{}{}, delays: map[direction]time.Duration{}, streams: map[*stream]bool{},
	}
}

// Up opens the routes to a node.
func (n *Network) Up(node int) error {
	n.Down(node)
	for _, route := range n.routes {
		if route.To != node {
			continue
		}
		listener, err := net.Listen("tcp", route.Listen)
		if err != nil {
			return err
		}
		n.listeners[node] = append(n.listeners[node], listener)
		n.workers.Go(func() { n.accept(listener, route) })
	}
	return nil
}

// Down refuses new connections to a node, as a machine does whose server is dead.
func (n *Network) Down(node int) {
	for _, listener := range n.listeners[node] {
		listener.Close()
	}
	delete(n.listeners, node)
}

// Cut holds back all that one node sends another. As with real TCP, it arrives
// after Heal if the connection is still open.
func (n *Network) Cut(from, to int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if d := (direction{from, to}); n.cuts[d] == nil {
		n.cuts[d] = make(chan struct{})
	}
}

// Slow delays all that one node sends another.
func (n *Network) Slow(from, to int, delay time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.delays[direction{from, to}] = delay
}

// Reset aborts a node's connections, and drops what they hold.
func (n *Network) Reset(node int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for s := range n.streams {
		if s.From == node || s.To == node {
			s.abort()
		}
	}
}

// Heal undoes every Cut and Slow.
func (n *Network) Heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, cut := range n.cuts {
		close(cut)
	}
	clear(n.cuts)
	clear(n.delays)
}

// Close ends every connection and waits for the goroutines.
func (n *Network) Close() {
	for node := range n.listeners {
		n.Down(node)
	}
	n.stop()
	n.workers.Wait()
}

// travel waits as long as a packet takes, and reports whether it arrives.
func (n *Network) travel(ctx context.Context, d direction) bool {
	n.mu.Lock()
	cut, delay := n.cuts[d], n.delays[d]
	n.mu.Unlock()
	time.Sleep(delay)
	if cut != nil {
		select {
		case <-cut:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
