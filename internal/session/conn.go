package session

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/watch"
	"github.com/gozk/gozk/protocol"
)

// A Transport carries one connection. No method may block.
type Transport interface {
	// Flush asks for Output to be sent, or says that the connection has closed.
	Flush()
	// FlushInTurn is Flush for events that go to many connections at once.
	FlushInTurn()
	// Resume says that a paused Feed is worth trying again.
	Resume()
}

type phase int

const (
	fresh   phase = iota
	opening       // the handshake waits for the leader
	open
	closing // the last request has been read
	closed
)

// A Conn is one client connection. One goroutine at a time calls Feed, and one
// at a time calls Output.
type Conn struct {
	hub       *Hub
	transport Transport
	watcher   watch.Watcher[*Conn]
	touched   atomic.Bool
	held      atomic.Bool
	// writes counts the starts and ends of writes, so it is odd during one.
	writes          atomic.Uint32
	writesSeen      uint32 // by the last Touched
	stuck           atomic.Bool
	isClosed        atomic.Bool
	dirty, answered bool // since the hub's last Flush; only the replica's calls use them
	replaced        bool // by a resume; under the hub's lock

	// The handshake sets these.
	id            int64
	timeoutMs     int32
	sendsReadOnly bool
	readOnly      bool

	// Only Feed uses these.
	batch     []replica.Request
	readsTree bool
	hasTurn   bool
	local     bool
	sawClose  bool
	proof

	mu            sync.Mutex
	phase         phase
	cause         error
	paused        bool
	nextOp        protocol.Opcode // of the request that is paused
	sentMalformed bool
	// who is replaced, never changed, and only while the queue is empty.
	who      []protocol.Identity
	verdicts datatree.Verdicts
	// queue holds the unanswered requests. Its oldest waits for the replica.
	queue  fifo.Queue[request]
	bodies []byte
	audits fifo.Queue[auditNote]
	// reserved is the likely size of the queue's requests and their replies.
	reserved int
	// largestWrite in the queue is what a queued read may come to return.
	largestWrite int
	// run counts the requests and znodes that the current Feed has handled.
	run int
	output
	stats Stats
}

// A request is one that cannot be answered yet.
type request struct {
	xid  int32
	op   protocol.Opcode
	body []byte // kept only if the reply needs it
	// holdsCreate2 marks a multi whose body is kept. The log may not tell a create2
	// from a create, so only the request says which reply is due.
	holdsCreate2 bool
	// submitted requests are answered by the replica; the rest when their turn comes.
	submitted bool
	refusal   protocol.Code
	reserved  int
	arrived   time.Duration
}

// Connect returns a new connection with the identities that its socket proves.
// Release it when the socket is gone.
func (h *Hub) Connect(transport Transport, who []protocol.Identity) *Conn {
	c := &Conn{hub: h, transport: transport, who: who}
	c.watcher.Owner, c.stats.Opened = c, h.Clock.Elapsed()
	return c
}

// Closed reports whether the connection has ended. Output may still remain.
func (c *Conn) Closed() bool { return c.isClosed.Load() }

// Cause returns why the server closed the connection, unless that was routine.
func (c *Conn) Cause() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cause
}

// Timeout returns the session's timeout, and whether it is a local session that
// the socket must time out. It is zero before the handshake. Only the goroutine
// that feeds may call it.
func (c *Conn) Timeout() (timeout time.Duration, local bool) {
	return time.Duration(c.timeoutMs) * time.Millisecond, c.local
}

// Hold marks the time in which the server, not the client, is the reason that
// nothing is read. The session stays alive meanwhile.
func (c *Conn) Hold(held bool) { c.held.Store(held) }

// BeginWrite and EndWrite surround each write to the socket. A client that is
// stuck in one is not being held, and its session can expire.
func (c *Conn) BeginWrite() { c.writes.Add(1) }

// EndWrite follows a write that succeeded.
func (c *Conn) EndWrite() {
	if c.writes.Add(1); c.stuck.Load() {
		c.stuck.Store(false)
		c.hub.touch(c)
	}
}

// waitsForServer reports whether the session is silent through no fault of its client's.
func (c *Conn) waitsForServer() bool {
	writes := c.writes.Load()
	stuck := writes%2 == 1 && writes == c.writesSeen
	c.writesSeen = writes
	c.stuck.Store(stuck)
	return c.held.Load() && (!stuck || c.writes.Load() != writes)
}

// Close ends the connection once its output is sent. The session lives on.
func (c *Conn) Close(cause error) {
	c.mu.Lock()
	c.closeLocked(cause)
	c.cause = cmp.Or(c.cause, cause) // its session may have expired for the same reason
	c.mu.Unlock()
	c.transport.Flush()
	c.transport.Resume()
}

func (c *Conn) closeLocked(cause error) {
	if c.phase != closed {
		c.phase, c.cause = closed, cause
		c.queue, c.bodies = fifo.Queue[request]{}, nil
		c.isClosed.Store(true)
	}
}

func (c *Conn) sessionClosed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase != opening { // that one is about to be told
		c.closeLocked(nil)
	}
}

// flush wakes the transport after the replica has added to the output.
func (c *Conn) flush(inTurn bool) {
	c.mu.Lock()
	c.account()
	resume := c.unpause()
	c.mu.Unlock()
	if inTurn {
		c.transport.FlushInTurn()
	} else {
		c.transport.Flush()
	}
	if resume {
		c.transport.Resume()
	}
}

// unpause reports true only if the next Feed can get on, or else the reader would spin.
func (c *Conn) unpause() bool {
	resume := c.paused && (c.phase == closed || c.admits(c.nextOp))
	c.paused = c.paused && !resume
	return resume
}
