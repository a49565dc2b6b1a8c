package sim

import (
	"encoding/binary"
	"time"

	"github.com/gozk/gozk/internal/session"
)

// A connection does a client socket's work for one session.Conn.
type connection struct {
	*server
	owner    *process
	client   *client
	conn     *session.Conn
	input    []byte
	flushing bool
	// replyAt keeps the replies in order.
	replyAt time.Duration
}

func (c *connection) send(frames []byte) {
	c.input = append(c.input, frames...)
	c.Resume()
}

// Resume implements session.Transport.
func (c *connection) Resume() {
	c.after(c.about(c.shape.latency), func() { c.run(c.owner, c.feed) })
}

func (c *connection) feed() {
	for c.owner == c.process && !c.conn.Closed() {
		fed := c.conn.Feed(c.input)
		if len(fed.Requests) > 0 {
			c.step(func() { c.core.Submit(c.conn, fed.Requests) })
		}
		c.input = c.input[fed.Consumed:]
		if c.Flush(); fed.Paused || fed.Need > 0 {
			return
		}
	}
}

// Flush implements session.Transport.
func (c *connection) Flush() {
	if c.flushing {
		return
	}
	c.flushing = true
	c.after(0, func() {
		c.run(c.owner, func() {
			c.flushing = false
			var sent []byte
			out, closed := c.conn.Output()
			for ; len(out) > 0; out, closed = c.conn.Output() {
				sent = append(sent, out...)
			}
			if closed {
				c.hub.Release(c.conn)
			}
			c.replyAt = max(c.replyAt, c.now+c.about(c.shape.latency))
			c.after(c.replyAt-c.now, func() { c.arrive(sent, closed) })
		})
	})
}

func (c *connection) arrive(frames []byte, closed bool) {
	for len(frames) > 0 && c.client.connection == c {
		end := 4 + binary.BigEndian.Uint32(frames)
		c.client.receive(frames[4:end])
		frames = frames[end:]
	}
	if closed && c.client.connection == c {
		c.client.disconnect()
	}
}

// hangUp closes the client's end. The server may notice late, and still take
// the requests that were on their way.
func (c *connection) hangUp() {
	c.after(c.about(pick(c.world, c.shape.latency, tick)), func() { c.run(c.owner, func() { c.conn.Close(nil) }) })
}

// FlushInTurn implements session.Transport.
func (c *connection) FlushInTurn() { c.Flush() }
