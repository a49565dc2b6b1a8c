package replica

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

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
