package session

import (
	"fmt"
	"slices"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// answer replies to a request that takes no transaction. The state is locked,
// so a watch is set and its reply queued before the watch can fire.
func (c *Conn) answer(r *request) {
	d := jute.NewDecoder(r.body)
	code := r.refusal
	switch r.op {
	case protocol.OpPing:
		r.xid = protocol.XidPing
	case protocol.OpAuth:
		c.authenticate(r.xid, &d)
		return
	case protocol.OpSetWatches, protocol.OpSetWatches2:
		code = c.setWatches(r.op, &d) // its events precede its reply
	}
	b, mark := c.beginReply(r.xid)
	switch r.op {
	case protocol.OpGetData, protocol.OpExists, protocol.OpGetChildren, protocol.OpGetChildren2,
		protocol.OpGetACL, protocol.OpGetAllChildrenNumber:
		var op protocol.Op
		op.Decode(&d, r.op)
		if d.Err() == nil {
			b, code = c.read(b, &op)
		}
	case protocol.OpMultiRead:
		b, code = c.multiRead(b, r.body)
	case protocol.OpAddWatch, protocol.OpCheckWatches, protocol.OpRemoveWatches:
		var op protocol.Op
		op.Decode(&d, r.op)
		if d.Err() == nil {
			b, code = c.changeWatch(b, &op)
		}
	case protocol.OpGetEphemerals:
		b = c.appendEphemerals(b, d.Text())
	case protocol.OpWhoAmI:
		b = c.appendWhoAmI(b)
	case protocol.OpPing, protocol.OpSetWatches, protocol.OpSetWatches2:
	case protocol.OpCloseSession: // of a local session
		defer c.closeLocked(nil)
	default:
		if code == protocol.OK {
			c.out = protocol.ReplyHeader{Xid: r.xid, Zxid: protocol.NoZxid, Code: protocol.ErrUnimplemented}.Append(c.out)
			c.closeLocked(fmt.Errorf("unknown opcode %d", r.op))
			return
		}
	}
	if d.Err() != nil {
		code = protocol.ErrMarshalling
	}
	c.endReply(b, mark, code)
	c.noteMalformed(r.op, code)
}

// noteMalformed logs a connection's first malformed request. The connection
// stays open, so logging each would let one client flood the log.
func (c *Conn) noteMalformed(op protocol.Opcode, code protocol.Code) {
	if code == protocol.ErrMarshalling && !c.sentMalformed {
		c.sentMalformed = true
		c.hub.Log.Warn().Str("session", protocol.SessionName(c.id)).Int32("opcode", int32(op)).Msg("malformed request body")
	}
}

func (c *Conn) authenticate(xid int32, d *jute.Decoder) {
	d.Int32()
	scheme, credential := d.Text(), d.Buffer()
	if d.Err() != nil {
		c.closeLocked(fmt.Errorf("malformed auth request: %w", d.Err()))
		return
	}
	reply := protocol.ReplyHeader{Xid: xid}
	gained, err := auth.Authenticate(c.hub.Config, c.who, scheme, credential)
	if err == nil {
		err = c.addIdentities(gained)
	}
	if err != nil {
		reply.Code = protocol.ErrAuthFailed
		c.closeLocked(err)
	}
	c.out = reply.Append(c.out)
}

// maxIdentityBytes bounds a connection's identities, which travel with each of
// its writes and are checked on each of its requests.
const maxIdentityBytes = 64 << 10

func (c *Conn) addIdentities(gained []protocol.Identity) error {
	who := slices.Clone(c.who)
	for _, identity := range gained {
		if !slices.Contains(who, identity) {
			who = append(who, identity)
		}
	}
	if len(protocol.AppendIdentities(nil, who)) > maxIdentityBytes {
		return fmt.Errorf("the connection's identities are over %d bytes", maxIdentityBytes)
	}
	c.who = who
	return nil
}

func (c *Conn) appendWhoAmI(b []byte) []byte {
	shown := make([]protocol.Identity, len(c.who))
	for i, identity := range c.who {
		shown[i] = protocol.Identity{Scheme: identity.Scheme, ID: auth.UserName(identity)}
	}
	return protocol.AppendIdentities(b, shown)
}
