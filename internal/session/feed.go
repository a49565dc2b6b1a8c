package session

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	// maxRun bounds the requests taken, and the znodes read, under one hold of the state's lock.
	maxRun            = 256
	requestHeaderSize = 8
	bodyChunkSize     = 2 << 10
)

// Fed says what a Feed did.
type Fed struct {
	// Consumed bytes are done with, once Requests has been submitted.
	Consumed int
	// Requests go to the replica before the next Feed.
	Requests []replica.Request
	// Need is the size of the next frame if only part of it has arrived.
	Need int
	// Paused is set if the rest must wait for [Transport.Resume].
	Paused bool
}

// Feed takes whole frames from the start of input. Feed again until it needs
// more, pauses or closes the connection, and send the Output after each.
//
// A read with none of its session's writes before it is answered at once.
// Otherwise it queues, and runs after the earlier write is applied and before
// the later one is. No read waits for another session.
func (c *Conn) Feed(input []byte) (fed Fed) {
	clear(c.batch)
	c.batch = c.batch[:0]
	c.mu.Lock()
	wasLocal, now, prefetchedTo := c.local, c.hub.Clock.Elapsed(), 0
	for c.run = 0; c.run < maxRun && c.phase != closed; c.run++ {
		payload, need := c.nextFrame(input[fed.Consumed:])
		if payload == nil {
			fed.Need = need
			break
		}
		if c.phase == fresh {
			c.mu.Unlock()
			fed.Paused = !c.handshake(payload)
			c.mu.Lock()
		} else {
			fed.Paused = !c.take(payload, now)
			if c.readsTree && fed.Consumed >= prefetchedTo {
				next := fed.Consumed + 4 + len(payload)
				prefetchedTo = fed.Consumed + c.prefetchFrames(input[next:])
			}
		}
		if c.paused = fed.Paused; fed.Paused {
			break
		}
		fed.Consumed += 4 + len(payload)
	}
	c.account()
	// A handshake counts, so that its timeout has the last word over an earlier connection's.
	alive := c.phase != fresh && c.phase != closed
	c.mu.Unlock()
	if c.readsTree {
		c.readsTree = false
		c.hub.State.RUnlock()
	}
	if c.hasTurn {
		c.hasTurn = false
		c.hub.largeTurn.Unlock()
	}
	if wasLocal && (!c.local || c.sawClose) {
		c.hub.forgetLocal(c.id)
	}
	if alive && !c.local {
		c.hub.touch(c)
	}
	fed.Requests = c.batch
	return fed
}

// nextFrame returns a whole frame's payload, or else how many bytes it needs.
func (c *Conn) nextFrame(input []byte) (payload []byte, need int) {
	if len(input) < 4 {
		return nil, 4
	}
	size := int(int32(binary.BigEndian.Uint32(input)))
	switch limit := c.hub.Config.MaxFrame; {
	case size > limit:
		c.closeLocked(fmt.Errorf("a frame of %d bytes is over jute.maxbuffer, %d", size, limit))
	case size < requestHeaderSize:
		c.closeLocked(fmt.Errorf("a frame of %d bytes is too short for a request", size))
	case len(input) < 4+size:
		return nil, 4 + size
	default:
		return input[4 : 4+size], 0
	}
	return nil, 0
}

func opcodeOf(payload []byte) protocol.Opcode {
	return protocol.Opcode(binary.BigEndian.Uint32(payload[4:]))
}

// admits reports whether a request can be taken now. Identities change only
// between requests, so each has those that it arrived with.
func (c *Conn) admits(op protocol.Opcode) bool {
	changesWho := op == protocol.OpAuth || op == protocol.OpSASL
	return c.phase == open && !c.full() && (!changesWho || c.queue.Len() == 0)
}

// take handles one request, unless it has to wait.
func (c *Conn) take(payload []byte, now time.Duration) (taken bool) {
	r := request{
		xid: int32(binary.BigEndian.Uint32(payload)), op: opcodeOf(payload),
		body: payload[requestHeaderSize:], arrived: now,
	}
	if !c.admits(r.op) {
		c.nextOp = r.op
		return false
	}
	if c.stats.Received++; c.sampled() {
		c.sample(&r)
	}
	if (!c.satisfied || r.op == protocol.OpSASL) && c.guard(&r) {
		return true
	}
	if r.op == protocol.OpCloseSession {
		c.phase, c.sawClose = closing, true
	}
	if (r.op.IsWrite() || r.op == protocol.OpSync) && c.maySubmit(&r) {
		c.submit(&r)
		return true
	}
	if !c.readsTree {
		c.mu.Unlock()
		c.hub.State.RLock()
		c.mu.Lock()
		c.readsTree = true
	}
	if c.hub.queued.Load() > busyBytes && !c.hasTurn && c.queue.Len() == 0 && c.likelyReplySize(&r) >= largeReply {
		c.awaitTurn()
	}
	switch {
	case c.phase == closed:
	case c.queue.Len() == 0:
		c.answer(&r)
		c.stats.answered(&r, now)
	default:
		r.body, r.reserved = c.keep(r.body), len(r.body)+c.likelyReplySize(&r)
		c.enqueue(&r)
	}
	return true
}

// awaitTurn makes a busy server build large replies one at a time, so that they
// leave a core, and the state's lock, to small requests.
func (c *Conn) awaitTurn() {
	c.mu.Unlock()
	c.hub.State.RUnlock()
	c.hub.largeTurn.Lock()
	c.hub.State.RLock()
	c.mu.Lock()
	c.hasTurn = true
}

// maySubmit reports whether a write or sync goes to the replica, and prepares
// a local session for it.
func (c *Conn) maySubmit(r *request) bool {
	switch {
	case undecodable(r):
		r.refusal = protocol.ErrMarshalling
	case !c.local:
		return true
	case r.op == protocol.OpCloseSession:
		return false
	case c.readOnly:
		r.refusal = protocol.ErrNotReadOnly
	case !datatree.CreatesEphemeral(r.op, r.body):
	case !c.hub.Config.LocalSessionUpgrade:
		r.refusal = protocol.ErrEphemeralOnLocalSession
	default:
		c.local = false
		c.submit(&request{op: protocol.OpCreateSession, body: jute.AppendInt32(nil, c.timeoutMs)})
	}
	return r.refusal == protocol.OK
}

func (c *Conn) submit(r *request) {
	if c.hub.Config.Audit {
		c.noteForAudit(r)
	}
	c.batch = append(c.batch, replica.Request{Session: c.id, Op: r.op, Body: r.body, Who: c.who})
	c.largestWrite = max(c.largestWrite, len(r.body))
	r.submitted, r.reserved = true, protocol.ReplyHeaderSize+protocol.StatSize
	if r.op == protocol.OpSync || r.holdsCreate2 {
		r.body, r.reserved = c.keep(r.body), r.reserved+len(r.body)
	} else {
		r.body = nil
	}
	c.enqueue(r)
}

func (c *Conn) enqueue(r *request) {
	c.reserved += r.reserved
	c.queue.Push(*r)
}

// keep copies a body out of the transport's buffer.
func (c *Conn) keep(body []byte) []byte {
	if len(body) > cap(c.bodies)-len(c.bodies) {
		c.bodies = make([]byte, 0, max(len(body), min(2*cap(c.bodies), bodyChunkSize)))
	}
	c.bodies = append(c.bodies, body...)
	return c.bodies[len(c.bodies)-len(body):]
}
