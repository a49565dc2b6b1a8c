package replica

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// Submit takes a connection's next requests. Without a leader they are dropped:
// the connection is closed, or soon will be.
func (c *Core) Submit(origin Origin, requests []Request) {
	if c.mode < Standalone || origin.Closed() {
		return
	}
	nowMs, fetched := c.Clock.UnixMilli(), 0
	for i := range requests {
		if i == fetched {
			fetched += c.prefetchRequests(requests[i:])
		}
		r := &requests[i]
		if c.draining() {
			return
		}
		w := waiting{origin: origin, session: r.Session, cxid: c.inFlight.nextCxid()}
		if r.Op == OpResume {
			timeout := jute.NewDecoder(r.Body)
			w.verdict = c.revalidate(nil, r.Session, timeout.Int32())
			r = &Request{Session: r.Session, Op: protocol.OpSync, Body: jute.AppendString(nil, "/")}
		}
		w.isSync = r.Op == protocol.OpSync
		c.inFlight.add(w, len(r.Body))
		if c.lead != nil {
			c.order(nil, w.cxid, nowMs, r)
		} else {
			c.forward(w.cxid, r)
		}
	}
}

// draining reports whether this server leads but will propose no more.
func (c *Core) draining() bool {
	_, mayPropose := c.node.NextZxid()
	return c.lead != nil && !mayPropose
}

// Load returns the bytes that wait on the slowest of the quorum, the disk and a
// running snapshot. The caller holds new requests back while it is high.
func (c *Core) Load() int {
	return max(c.inFlight.bytes, c.node.OpenBytes(), c.DiskLoad())
}

// DiskLoad is the part of Load that does not wait on another server.
func (c *Core) DiskLoad() int {
	if c.snapshot != nil {
		return max(c.Store.Unsynced(), c.snapshot.backlog())
	}
	return c.Store.Unsynced()
}

func (c *Core) forward(cxid int32, r *Request) {
	c.scratch = jute.AppendInt32(jute.AppendInt32(jute.AppendInt64(c.scratch[:0], r.Session), cxid), int32(r.Op))
	c.scratch = append(c.scratch, r.Body...)
	c.node.SendToLeader(quorum.Packet{Type: quorum.Request, Zxid: protocol.NoZxid, Data: c.scratch, Who: r.Who})
}

func decodeForwarded(d *jute.Decoder) (r Request, cxid int32) {
	r.Session, cxid, r.Op = d.Int64(), d.Int32(), protocol.Opcode(d.Int32())
	r.Body = d.Rest()
	return r, cxid
}

// takeForwarded handles a request from a learner's client.
func (c *Core) takeForwarded(link quorum.Link, p quorum.Packet) error {
	d := jute.NewDecoder(p.Data)
	r, cxid := decodeForwarded(&d)
	r.Who = p.Who
	switch {
	case d.Err() != nil, c.draining():
	case c.lead != nil:
		c.order(link, cxid, c.Clock.UnixMilli(), &r)
	default:
		if r.Op == protocol.OpSync {
			c.inFlight.add(waiting{relay: link, isSync: true}, 0)
		}
		c.node.SendToLeader(p)
	}
	return d.Err()
}

func (c *Core) completeSync() {
	w, ok := c.inFlight.takeSync()
	switch {
	case !ok:
		c.node.Rejoin("the leader answered a sync out of order", false)
	case w.relay != nil:
		w.relay.Send(quorum.Packet{Type: quorum.Sync})
	default:
		code := protocol.OK
		if w.verdict != nil {
			code = w.verdict.code
		}
		c.lockState()
		c.changed = true
		w.origin.Completed(code, nil)
	}
}
