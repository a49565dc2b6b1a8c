package protocol

import (
	"strconv"

	"github.com/gozk/gozk/jute"
)

// PasswordSize is the length of a session password.
const PasswordSize = 16

// A Handshake is the first message each way on a client connection. Only the
// request carries LastZxid.
type Handshake struct {
	LastZxid  Zxid
	TimeoutMs int32
	Session   int64
	Password  []byte
	// Old clients omit the read-only flag and must not get it back.
	HasReadOnly, ReadOnly bool
}

// AppendRequest encodes the client's frame.
func (h *Handshake) AppendRequest(b []byte) []byte {
	b, mark := jute.BeginBuffer(b)
	b = jute.AppendInt64(jute.AppendInt32(b, 0), int64(h.LastZxid))
	return jute.EndBuffer(h.appendSession(b), mark)
}

// AppendReply encodes the server's frame.
func (h *Handshake) AppendReply(b []byte) []byte {
	b, mark := jute.BeginBuffer(b)
	return jute.EndBuffer(h.appendSession(jute.AppendInt32(b, 0)), mark)
}

// DecodeRequest reads the payload of the client's frame.
func (h *Handshake) DecodeRequest(payload []byte) error {
	d := jute.NewDecoder(payload)
	d.Int32()
	h.LastZxid = Zxid(d.Int64())
	return h.decodeSession(&d)
}

// DecodeReply reads the payload of the server's frame.
func (h *Handshake) DecodeReply(payload []byte) error {
	d := jute.NewDecoder(payload)
	d.Int32()
	return h.decodeSession(&d)
}

func (h *Handshake) appendSession(b []byte) []byte {
	b = jute.AppendInt64(jute.AppendInt32(b, h.TimeoutMs), h.Session)
	b = jute.AppendString(b, h.Password)
	if h.HasReadOnly {
		b = jute.AppendBool(b, h.ReadOnly)
	}
	return b
}

func (h *Handshake) decodeSession(d *jute.Decoder) error {
	h.TimeoutMs, h.Session, h.Password = d.Int32(), d.Int64(), d.Buffer()
	h.HasReadOnly = len(d.Rest()) > 0
	h.ReadOnly = h.HasReadOnly && d.Bool()
	return d.Err()
}

// SessionName returns a session id as logs and tools show it.
func SessionName(session int64) string { return "0x" + strconv.FormatUint(uint64(session), 16) }
