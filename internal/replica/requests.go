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

// revalidate makes link, or this server if it is nil, a session's owner. Away
// from the leader, the verdict is filled in later.
func (c *Core) revalidate(link quorum.Link, session int64, timeoutMs int32) *verdict {
	v := &verdict{code: protocol.ErrSessionExpired, relay: link}
	if c.lead != nil {
		v.code = c.lead.resume(session, timeoutMs, link, c.Clock.Elapsed())
		return v
	}
	c.inFlight.verdicts.Push(v)
	c.node.SendToLeader(quorum.Packet{Type: quorum.Revalidate, Zxid: protocol.NoZxid, Data: appendTouch(nil, session, timeoutMs)})
	return v
}

func (c *Core) takeRevalidation(link quorum.Link, p quorum.Packet) error {
	d := jute.NewDecoder(p.Data)
	session, timeoutMs := d.Int64(), d.Int32()
	if d.Err() != nil {
		return d.Err()
	}
	if v := c.revalidate(link, session, timeoutMs); c.lead != nil {
		data := jute.AppendBool(jute.AppendInt64(nil, session), v.code == protocol.OK)
		link.Send(quorum.Packet{Type: quorum.Revalidate, Zxid: protocol.NoZxid, Data: data})
	}
	return nil
}

func (c *Core) takeVerdict(p quorum.Packet) {
	if c.inFlight.verdicts.Len() == 0 {
		c.node.Rejoin("the leader validated a session unasked", false)
		return
	}
	v := c.inFlight.verdicts.Pop()
	d := jute.NewDecoder(p.Data)
	if _, valid := d.Int64(), d.Bool(); valid {
		v.code = protocol.OK
	}
	if v.relay != nil {
		v.relay.Send(p)
	}
}

func appendTouch(b []byte, session int64, timeoutMs int32) []byte {
	return jute.AppendInt32(jute.AppendInt64(b, session), timeoutMs)
}

// reportTouches answers the leader's ping.
func (c *Core) reportTouches(ping quorum.Packet) {
	touches := append([]byte{}, c.relayed...) // Apache cannot read a null
	c.relayed = nil
	c.Clients.Touched(func(session int64, timeoutMs int32) { touches = appendTouch(touches, session, timeoutMs) })
	// Each packet must stay within the size that the leader will read.
	const touchesPerPacket, touchSize = 4096, 12
	for first := true; first || len(touches) > 0; first = false {
		size := min(len(touches), touchesPerPacket*touchSize)
		ping.Data, touches = touches[:size], touches[size:]
		c.node.SendToLeader(ping)
	}
}

func (c *Core) takeTouches(touches []byte) {
	now := c.Clock.Elapsed()
	for d := jute.NewDecoder(touches); len(d.Rest()) > 0; {
		session, timeoutMs := d.Int64(), d.Int32()
		if c.lead != nil {
			c.lead.touch(session, timeoutMs, now)
		} else {
			c.relayed = appendTouch(c.relayed, session, timeoutMs)
		}
	}
}
