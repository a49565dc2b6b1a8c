package zktest

import (
	"bytes"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// clients are one server's client connections, and the faults set for them.
type clients struct {
	handshakes, expiring *sync.Map
	// loseReply is true until a write takes it. Several servers may share one.
	loseReply atomic.Pointer[atomic.Bool]

	mu           sync.Mutex
	conns        map[*clientConn]struct{}
	delay        time.Duration
	delayChanged chan struct{}
}

func newClients(handshakes, expiring *sync.Map) *clients {
	c := &clients{handshakes: handshakes, expiring: expiring, conns: map[*clientConn]struct{}{}, delayChanged: make(chan struct{})}
	c.loseReply.Store(new(atomic.Bool))
	return c
}

func (c *clients) wrap(w *wire) net.Conn {
	conn := &clientConn{wire: w, clients: c, closed: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conns[conn] = struct{}{}
	return conn
}

func (c *clients) open() []*clientConn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.conns))
}

func (c *clients) setDelay(delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.delayChanged)
	c.delay, c.delayChanged = delay, make(chan struct{})
}

// A clientConn is the server's end of a client's connection. It reads along, to
// learn the session and to find the reply that it must lose.
type clientConn struct {
	*wire
	clients *clients
	closed  chan struct{}
	session atomic.Int64
	// doomedXid is that of the request whose reply is to be lost, or nil.
	doomedXid atomic.Pointer[int32]

	requests, replies frames
	// unsent bytes were scanned by a Write that timed out, and will come again.
	unsent int
}

func (c *clientConn) Read(p []byte) (int, error) {
	n, err := c.wire.Read(p)
	c.requests.scan(p[:n], c.seeRequest)
	return n, err
}

func (c *clientConn) seeRequest(number int, head []byte) bool {
	if number == 0 {
		c.awaitExpiry(head)
		return true
	}
	d := jute.NewDecoder(head)
	xid, op := d.Int32(), protocol.Opcode(d.Int32())
	if op.IsWrite() && op != protocol.OpCloseSession && c.clients.loseReply.Load().Swap(false) {
		c.doomedXid.CompareAndSwap(nil, new(xid))
	}
	return true
}

// awaitExpiry keeps a quick client from taking back a session that is being expired.
func (c *clientConn) awaitExpiry(request []byte) {
	var hello protocol.Handshake
	if hello.DecodeRequest(request) != nil {
		return
	}
	if expired, ok := c.clients.expiring.Load(hello.Session); ok {
		select {
		case <-expired.(chan struct{}):
		case <-c.closed:
		}
	}
}

func (c *clientConn) Write(p []byte) (int, error) {
	c.holdBack()
	skipped := min(c.unsent, len(p))
	before, ok := c.replies.scan(p[skipped:], c.seeReply)
	n, err := c.wire.Write(p[:skipped+before])
	c.unsent += before - n
	if !ok {
		c.Close()
		return n, net.ErrClosed
	}
	return n, err
}

func (c *clientConn) seeReply(number int, head []byte) (send bool) {
	if number > 0 {
		d, doomed := jute.NewDecoder(head), c.doomedXid.Load()
		return doomed == nil || d.Int32() != *doomed
	}
	var reply protocol.Handshake
	// A handshake starts with a version of 0, unlike the answer to a four-letter word.
	if bytes.HasPrefix(head, []byte{0}) && reply.DecodeReply(bytes.Clone(head)) == nil && reply.Session != 0 {
		c.clients.handshakes.Store(reply.Session, reply)
		c.session.Store(reply.Session)
	}
	return true
}

func (c *clientConn) holdBack() {
	for start := time.Now(); ; {
		c.clients.mu.Lock()
		left, changed := c.clients.delay-time.Since(start), c.clients.delayChanged
		c.clients.mu.Unlock()
		if left <= 0 {
			return
		}
		select {
		case <-time.After(left):
		case <-changed:
		case <-c.closed:
			return
		}
	}
}

func (c *clientConn) Close() error {
	c.clients.mu.Lock()
	if _, open := c.clients.conns[c]; open {
		delete(c.clients.conns, c)
		close(c.closed)
	}
	c.clients.mu.Unlock()
	return c.wire.Close()
}
