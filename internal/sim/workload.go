package sim

import (
	"fmt"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// The register is the root's data. Each other write adds a child of the root
// with a name of its own, so that none can be lost unseen.
const register = "/"

func (c *client) request() {
	switch roll := c.rand.IntN(200); {
	case c.stopped:
		c.send(protocol.OpPing, nil, func(protocol.ReplyHeader, *jute.Decoder) {})
	case roll < 30:
		c.add(protocol.Persistent)
	case roll < 40:
		c.add(protocol.Ephemeral)
	case roll < 50:
		c.addAndSet()
	case roll < 100:
		c.set()
	case roll < 110:
		c.failToDelete()
	case roll < 150:
		c.read(0)
	case roll < 194:
		c.syncAndRead()
	case roll < 195 && !c.calm:
		c.closeSession()
	case c.shape.reconfigures && !c.calm:
		c.reconfigure()
	}
}

func (c *client) do(op protocol.Op, check func(protocol.ReplyHeader, *jute.Decoder)) {
	c.send(op.Code, op.Append(nil), func(reply protocol.ReplyHeader, d *jute.Decoder) {
		c.expect(reply.Code == protocol.OK, "opcode %d on %s: %v", op.Code, op.Path, reply.Code)
		check(reply, d)
	})
}

func (c *client) createOp(mode protocol.CreateMode) protocol.Op {
	c.written++
	path := fmt.Appendf(nil, "/%d-%d", c.name, c.written)
	return protocol.Op{Code: protocol.OpCreate, Path: path, Mode: mode, ACL: protocol.AppendACL(nil, protocol.OpenACL())}
}

func (c *client) setOp() protocol.Op {
	c.written++
	data := fmt.Appendf(nil, "%d-%d", c.name, c.written)
	return protocol.Op{Code: protocol.OpSetData, Path: []byte(register), Data: data, Version: protocol.AnyVersion}
}

func (c *client) add(mode protocol.CreateMode) {
	op := c.createOp(mode)
	c.do(op, func(reply protocol.ReplyHeader, d *jute.Decoder) {
		c.expect(d.Text() == string(op.Path), "the reply to creating %s is another request's", op.Path)
		entry := entry{path: op.Path, zxid: reply.Zxid}
		if mode.IsEphemeral() {
			entry.owner = c.hello.Session
		}
		c.acknowledged(entry)
	})
}

func (c *client) acknowledged(e entry) {
	c.progressed = true
	c.report["acknowledged create"]++
	c.ledger.entries = append(c.ledger.entries, e)
}

func (c *client) set() {
	c.do(c.setOp(), func(reply protocol.ReplyHeader, d *jute.Decoder) {
		c.expect(protocol.DecodeStat(d).Mzxid == reply.Zxid, "the reply to a set is another request's")
		c.observe(reply.Zxid)
	})
}

func (c *client) addAndSet() {
	ops := []protocol.Op{c.createOp(protocol.Persistent), c.setOp()}
	c.send(protocol.OpMulti, protocol.AppendMulti(nil, ops), func(reply protocol.ReplyHeader, d *jute.Decoder) {
		if op, _ := protocol.DecodeMultiHeader(d); op == protocol.OpError {
			c.expect(protocol.Code(d.Int32()) == protocol.ErrSessionExpired, "a multi failed")
			return
		}
		c.acknowledged(entry{path: ops[0].Path, zxid: reply.Zxid})
		c.observe(reply.Zxid)
	})
}

func (c *client) failToDelete() {
	op := protocol.Op{Code: protocol.OpDelete, Path: []byte("/absent"), Version: protocol.AnyVersion}
	c.send(op.Code, op.Append(nil), func(reply protocol.ReplyHeader, _ *jute.Decoder) {
		c.expect(reply.Code == protocol.ErrNoNode, "deleting nothing gave %v", reply.Code)
	})
}

// read expects the register to have changed at atLeast or later.
func (c *client) read(atLeast protocol.Zxid) {
	op := protocol.Op{Code: protocol.OpGetData, Path: []byte(register), Watch: c.chance(0.5)}
	c.do(op, func(_ protocol.ReplyHeader, d *jute.Decoder) {
		d.Buffer()
		changed := protocol.DecodeStat(d).Mzxid
		c.expect(changed >= atLeast, "a read after sync gave %v, but %v was known before", changed, atLeast)
		if c.observe(changed); op.Watch {
			c.watching = changed
		}
	})
}

func (c *client) syncAndRead() {
	c.do(protocol.Op{Code: protocol.OpSync, Path: []byte(register)}, func(protocol.ReplyHeader, *jute.Decoder) {})
	c.read(c.ledger.register)
}

// observe takes a reply that shows the register as of a change.
func (c *client) observe(changed protocol.Zxid) {
	c.expect(changed >= c.seen, "the register went back from %v to %v", c.seen, changed)
	c.expect(c.watching == 0 || c.watching == changed, "a reply shows a change before its watch fired")
	c.seen, c.ledger.register = changed, max(c.ledger.register, changed)
}

func (c *client) closeSession() {
	c.send(protocol.OpCloseSession, nil, func(protocol.ReplyHeader, *jute.Decoder) { c.ledger.endSession(c.hello.Session) })
}

func (c *client) reconfigure() {
	id := pick(c.world, c.servers...).id
	change := protocol.Reconfig{FromVersion: protocol.AnyVersion}
	switch c.rand.IntN(6) {
	case 0, 1:
		change.Leaving = fmt.Append(nil, id)
	case 2:
		change.NewMembers = fmt.Append(nil, serverLine(id, false), ",", serverLine(id%int64(len(c.servers))+1, false))
	default:
		change.Joining = []byte(serverLine(id, c.chance(0.2)))
	}
	c.send(protocol.OpReconfig, change.Append(nil), func(reply protocol.ReplyHeader, _ *jute.Decoder) {
		if reply.Code == protocol.OK {
			c.report["reconfig"]++
			c.ledger.membersVersion = max(c.ledger.membersVersion, int64(reply.Zxid))
		}
	})
}
