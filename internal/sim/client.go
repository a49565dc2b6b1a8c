package sim

import (
	"fmt"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	sessionTimeout = 10 * tick
	// clientPatience is how long a client waits before it tries another server.
	clientPatience = 4 * tick
	maxInFlight    = 12
)

// A client pipelines requests on one session at a time, and checks each reply.
type client struct {
	*world
	name       int
	pace       time.Duration
	connection *connection
	open       bool
	heard      time.Duration
	hello      protocol.Handshake
	xid        int32
	waiting    []request
	written    int
	stopped    bool
	progressed bool

	// seen is the register's latest change that this session knows of.
	seen protocol.Zxid
	// watching is the change after which a watch must fire, or 0.
	watching protocol.Zxid
}

// A request checks its own reply.
type request struct {
	xid   int32
	check func(protocol.ReplyHeader, *jute.Decoder)
}

func (c *client) act() {
	c.after(c.about(c.pace), c.act)
	switch {
	case c.connection == nil:
		c.connect()
	case (!c.open || len(c.waiting) > 0) && c.now-c.heard > clientPatience, !c.calm && c.chance(0.005):
		c.disconnect()
	case c.open && len(c.waiting) < maxInFlight:
		if len(c.waiting) == 0 {
			c.heard = c.now
		}
		for range pick(c.world, 1, 1, 4) {
			c.request()
		}
	}
}

func (c *client) connect() {
	s := pick(c.world, c.servers...)
	if s.process == nil {
		return
	}
	c.connection = &connection{server: s, owner: s.process, client: c}
	c.connection.conn = s.hub.Connect(c.connection, nil)
	c.heard, c.hello.TimeoutMs = c.now, int32(sessionTimeout.Milliseconds())
	c.connection.send(c.hello.AppendRequest(nil))
}

func (c *client) disconnect() {
	c.connection.hangUp()
	// Xids start again, so the server cannot tell requests apart by them.
	c.connection, c.open, c.waiting, c.xid, c.watching = nil, false, nil, 0, 0
}

func (c *client) send(op protocol.Opcode, body []byte, check func(protocol.ReplyHeader, *jute.Decoder)) {
	c.xid++
	frame, mark := protocol.BeginRequest(nil, c.xid, op)
	c.waiting = append(c.waiting, request{c.xid, check})
	c.connection.send(jute.EndBuffer(append(frame, body...), mark))
}

func (c *client) receive(frame []byte) {
	c.heard = c.now
	if !c.open {
		c.greeted(frame)
		return
	}
	d := jute.NewDecoder(frame)
	reply := protocol.DecodeReplyHeader(&d)
	if reply.Xid == protocol.XidEvent {
		c.watching = 0
		return
	}
	c.expect(len(c.waiting) > 0 && (reply.Xid == c.waiting[0].xid || reply.Xid == protocol.XidPing), "a reply came out of order")
	c.expect(reply.Zxid >= c.hello.LastZxid, "the zxid went back from %v to %v", c.hello.LastZxid, reply.Zxid)
	r := c.waiting[0]
	c.waiting, c.hello.LastZxid = c.waiting[1:], reply.Zxid
	if reply.Code != protocol.ErrSessionExpired {
		r.check(reply, &d)
		c.expect(d.Err() == nil, "a reply is malformed: %v", d.Err())
	}
}

func (c *client) greeted(frame []byte) {
	var reply protocol.Handshake
	c.expect(reply.DecodeReply(frame) == nil, "the handshake is malformed")
	if reply.Session == 0 {
		c.ledger.endSession(c.hello.Session)
		c.hello.Session = 0
		c.disconnect()
		return
	}
	c.expect(!c.ledger.ended[reply.Session], "an ended session came back")
	c.open, c.hello.Session, c.hello.Password = true, reply.Session, reply.Password
}

func (c *client) expect(ok bool, format string, args ...any) {
	if !ok {
		c.require(false, "client %d on server %d: %s", c.name, c.connection.id, fmt.Sprintf(format, args...))
	}
}
