package protocol

import "github.com/gozk/gozk/jute"

// DefaultMaxFrame is the default of jute.maxbuffer.
const DefaultMaxFrame = 0xfffff

// ReplyHeaderSize is the size of a reply frame with no body.
const ReplyHeaderSize = 20

// BeginRequest starts a request frame. End it with [jute.EndBuffer].
func BeginRequest(b []byte, xid int32, op Opcode) (out []byte, mark int) {
	b, mark = jute.BeginBuffer(b)
	return jute.AppendInt32(jute.AppendInt32(b, xid), int32(op)), mark
}

// A ReplyHeader starts every frame from the server after the handshake.
type ReplyHeader struct {
	Xid  int32
	Zxid Zxid
	Code Code
}

// Begin starts a reply frame. End it with [jute.EndBuffer].
func (h ReplyHeader) Begin(b []byte) (out []byte, mark int) {
	b, mark = jute.BeginBuffer(b)
	b = jute.AppendInt64(jute.AppendInt32(b, h.Xid), int64(h.Zxid))
	return jute.AppendInt32(b, int32(h.Code)), mark
}

// Append encodes a whole reply frame with no body.
func (h ReplyHeader) Append(b []byte) []byte { return jute.EndBuffer(h.Begin(b)) }

// DecodeReplyHeader reads a reply header.
func DecodeReplyHeader(d *jute.Decoder) ReplyHeader {
	return ReplyHeader{d.Int32(), Zxid(d.Int64()), Code(d.Int32())}
}

// An EventType says what happened to a watched znode.
type EventType int32

// The event types.
const (
	EventCreated EventType = iota + 1
	EventDeleted
	EventDataChanged
	EventChildrenChanged
)

const stateConnected = 3

// AppendEvent encodes a whole watch event frame.
func AppendEvent(b []byte, zxid Zxid, event EventType, path []byte) []byte {
	b, mark := ReplyHeader{Xid: XidEvent, Zxid: zxid}.Begin(b)
	b = jute.AppendInt32(jute.AppendInt32(b, int32(event)), stateConnected)
	return jute.EndBuffer(jute.AppendString(b, path), mark)
}

// DecodeEvent reads the body of a watch event.
func DecodeEvent(d *jute.Decoder) (EventType, []byte) {
	event := EventType(d.Int32())
	d.Int32()
	return event, d.Buffer()
}
