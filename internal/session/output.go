package session

import (
	"errors"

	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/protocol"
)

const (
	// Past pauseBytes of replies, sent or likely, or pauseRequests unanswered,
	// the server stops reading from a client.
	pauseBytes    = 512 << 10
	pauseRequests = 4096
	// Events, and reads that outgrew their reservation, cannot be held back. Past
	// closeBytes of them the connection closes.
	closeBytes = 64 << 20
	// Past serverBytes for all clients together, each gets one reply at a time
	// of at most strainedCloseBytes, and as much in events while it is not reading.
	serverBytes        = 256 << 20
	strainedCloseBytes = 2 << 20
	// Past busyBytes for all clients together, large replies are built in turn.
	busyBytes  = 4 << 20
	largeReply = 128 << 10
	// Events pile up in chunks, since growing one buffer copies it under the state's lock.
	eventChunk = 256 << 10
)

var errNotReading = errors.New("the client does not read its replies and events fast enough")

// output is the one ordered queue of replies and events.
type output struct {
	out        []byte
	sending    []byte // taken by the transport and not yet written
	spare      []byte // a small buffer that is not in use
	eventBytes int    // in out
	accounted  int    // in the hub's total
	// sealed chunks are sent before out.
	sealed                        []chunk
	sealedBytes, sealedEventBytes int
}

type chunk struct {
	bytes      []byte
	eventBytes int
}

func (o *output) waiting() int { return o.sealedBytes + len(o.out) + len(o.sending) }

func (o *output) replyBytes() int {
	return o.sealedBytes - o.sealedEventBytes + len(o.out) - o.eventBytes
}

func (o *output) seal() {
	o.sealed = append(o.sealed, chunk{o.out, o.eventBytes})
	o.sealedBytes += len(o.out)
	o.sealedEventBytes += o.eventBytes
	o.out, o.eventBytes = make([]byte, 0, eventChunk+eventChunk/32), 0
}

func (o *output) dropUnsent() { o.out, o.sealed, o.sealedBytes, o.sealedEventBytes = nil, nil, 0, 0 }

// Output returns the bytes to send next, and says that the previous ones have
// been sent. If it returns nothing and the
// connection is closed, the socket can be.
func (c *Conn) Output() (out []byte, isClosed bool) {
	c.mu.Lock()
	out, isClosed = c.out, c.phase == closed
	c.recycle(c.sending)
	if c.sending = nil; len(c.sealed) > 0 {
		out = c.sealed[0].bytes
		c.sealedBytes -= len(out)
		c.sealedEventBytes -= c.sealed[0].eventBytes
		c.sealed[0] = chunk{}
		c.sending, c.sealed = out, c.sealed[1:]
	} else if len(out) > 0 {
		c.out, c.sending, c.spare, c.eventBytes = c.spare, out, nil, 0
	}
	c.account()
	resume := c.unpause()
	c.mu.Unlock()
	if resume {
		c.transport.Resume()
	}
	return out, isClosed
}

func (c *Conn) recycle(buffer []byte) {
	if cap(buffer) > bufpool.Small {
		c.hub.buffers.Put(buffer)
	} else if buffer != nil {
		c.spare = buffer[:0]
	}
}

// room returns the output, to append to. One that holds more than a few short
// replies moves to a borrowed buffer, sooner than grow step by step.
func (c *Conn) room() []byte {
	switch {
	case c.out == nil:
		c.out, c.spare = c.spare, nil
	case len(c.out) > bufpool.Small/2 && cap(c.out) < bufpool.Large && c.hub.queued.Load() < serverBytes/16:
		small := c.out
		c.out = append(c.hub.buffers.Get(bufpool.Large), small...)
		c.recycle(small)
	}
	return c.out
}

// grow makes room for a large value in a borrowed buffer, since a new one would
// cost more in page faults than the copy does.
func (c *Conn) grow(b []byte, size int) []byte {
	if size += protocol.StatSize; size <= cap(b)-len(b) || size < bufpool.Large/4 {
		return b
	}
	return append(c.hub.buffers.Get(len(b)+max(size, len(b))), b...)
}

// abandon closes the connection and drops its output.
func (c *Conn) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeLocked(nil)
	c.Hold(false)
	c.dropUnsent()
	c.sending = nil
	c.account()
}

func (c *Conn) account() {
	if queued := c.waiting(); queued != c.accounted {
		c.hub.queued.Add(int64(queued - c.accounted))
		c.accounted = queued
	}
}

func (c *Conn) strained() bool { return c.hub.queued.Load() > serverBytes }

// full reports whether the next request must wait. An empty queue admits any.
func (c *Conn) full() bool {
	used := c.waiting() + c.reserved
	return used >= pauseBytes || c.queue.Len() >= pauseRequests || used > 0 && c.strained()
}

// overflows closes the connection if it holds too many bytes that cannot wait.
func (c *Conn) overflows(bytes int) bool {
	if bytes <= strainedCloseBytes || bytes <= closeBytes && (len(c.sending) == 0 || !c.strained()) {
		return false
	}
	c.closeLocked(errNotReading)
	c.dropUnsent()
	return true
}

// notify queues a watch event, if the client may read what it is about.
func (c *Conn) notify(zxid protocol.Zxid, event protocol.EventType, path []byte, acl []protocol.ACL) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase == closed || !c.allowed(acl, protocol.PermRead) || c.overflows(c.sealedEventBytes+c.eventBytes) {
		return
	}
	if c.eventBytes >= eventChunk {
		c.seal()
	}
	before := len(c.out)
	c.sendEvent(zxid, event, path)
	c.eventBytes += len(c.out) - before
}

func (c *Conn) sendEvent(zxid protocol.Zxid, event protocol.EventType, path []byte) {
	c.out = protocol.AppendEvent(c.room(), zxid, event, path)
	c.stats.Sent++
}
