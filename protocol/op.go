package protocol

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gozk/gozk/jute"
)

// AnyVersion matches every version of a znode.
const AnyVersion = -1

// An Op is the body of a request that names one path. Its opcode decides which
// other fields are on the wire.
type Op struct {
	Code       Opcode
	Path, Data []byte
	ACL        EncodedACL
	Mode       CreateMode
	Version    int32
	TTL        int64 // milliseconds; -1 unless Code is OpCreateTTL
	Watch      bool
	WatchKind  int32 // of addWatch, checkWatches and removeWatches
}

// Decode reads the body of a request with the given opcode.
func (o *Op) Decode(d *jute.Decoder, code Opcode) {
	*o = Op{} // and then in place: a literal would be built aside and copied
	o.Code, o.TTL, o.Path = code, -1, d.Buffer()
	switch code {
	case OpExists, OpGetData, OpGetChildren, OpGetChildren2:
		o.Watch = d.Bool()
	case OpSetData:
		o.Data, o.Version = d.Buffer(), d.Int32()
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL:
		o.Data, o.ACL, o.Mode = d.Buffer(), TakeACL(d), CreateMode(d.Int32())
		if code == OpCreateTTL {
			o.TTL = d.Int64()
		}
	case OpDelete, OpCheck:
		o.Version = d.Int32()
	case OpSetACL:
		o.ACL, o.Version = TakeACL(d), d.Int32()
	case OpAddWatch, OpCheckWatches, OpRemoveWatches:
		o.WatchKind = d.Int32()
	}
}

// Append encodes the body.
func (o *Op) Append(b []byte) []byte {
	b = jute.AppendBuffer(b, o.Path)
	switch o.Code {
	case OpExists, OpGetData, OpGetChildren, OpGetChildren2:
		b = jute.AppendBool(b, o.Watch)
	case OpSetData:
		b = jute.AppendInt32(jute.AppendBuffer(b, o.Data), o.Version)
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL:
		b = jute.AppendInt32(append(jute.AppendBuffer(b, o.Data), o.ACL...), int32(o.Mode))
		if o.Code == OpCreateTTL {
			b = jute.AppendInt64(b, o.TTL)
		}
	case OpDelete, OpCheck:
		b = jute.AppendInt32(b, o.Version)
	case OpSetACL:
		b = jute.AppendInt32(append(b, o.ACL...), o.Version)
	case OpAddWatch, OpCheckWatches, OpRemoveWatches:
		b = jute.AppendInt32(b, o.WatchKind)
	}
	return b
}

// AppendMultiHeader starts one entry of a multi request or reply.
func AppendMultiHeader(b []byte, op Opcode, code Code) []byte {
	return jute.AppendInt32(jute.AppendBool(jute.AppendInt32(b, int32(op)), false), int32(code))
}

// AppendMultiError encodes one failed entry of a multi reply.
func AppendMultiError(b []byte, code Code) []byte {
	return jute.AppendInt32(AppendMultiHeader(b, OpError, code), int32(code))
}

// AppendMultiEnd ends a multi request or reply.
func AppendMultiEnd(b []byte) []byte {
	return jute.AppendInt32(jute.AppendBool(jute.AppendInt32(b, -1), true), -1)
}

// DecodeMultiHeader starts one entry of a multi request or reply. More is false
// at the end, and after a failure.
func DecodeMultiHeader(d *jute.Decoder) (op Opcode, more bool) {
	header := d.Take(4 + 1 + 4) // the opcode, whether it is the end, and an error code
	if header == nil {
		return 0, false
	}
	return Opcode(binary.BigEndian.Uint32(header)), header[4] == 0
}

// AppendMulti encodes the body of a multi or multiRead request.
func AppendMulti(b []byte, ops []Op) []byte {
	for i := range ops {
		b = ops[i].Append(AppendMultiHeader(b, ops[i].Code, -1))
	}
	return AppendMultiEnd(b)
}

// DecodeMulti appends the operations of a multi or multiRead request to ops.
func DecodeMulti(ops []Op, body []byte, kind Opcode) ([]Op, error) {
	d := jute.NewDecoder(body)
	for {
		code, more := DecodeMultiHeader(&d)
		if !more {
			return ops, d.Err()
		}
		if !fitsMulti(code, kind) {
			return ops, fmt.Errorf("opcode %d is not allowed inside opcode %d", code, kind)
		}
		ops = slices.Grow(ops, 1)[:len(ops)+1]
		ops[len(ops)-1].Decode(&d, code)
	}
}

func fitsMulti(code, kind Opcode) bool {
	if kind == OpMultiRead {
		return code == OpGetData || code == OpGetChildren
	}
	return code.IsCreate() || code == OpDelete || code == OpSetData || code == OpCheck
}

// Reconfig is the body of a reconfig request. Each list is comma-separated, and
// a NewMembers that is not nil replaces the whole membership.
type Reconfig struct {
	Joining, Leaving, NewMembers []byte
	FromVersion                  int64
}

// Append encodes the body.
func (r *Reconfig) Append(b []byte) []byte {
	b = jute.AppendBuffer(jute.AppendBuffer(jute.AppendBuffer(b, r.Joining), r.Leaving), r.NewMembers)
	return jute.AppendInt64(b, r.FromVersion)
}

// DecodeReconfig reads the body of a reconfig request.
func DecodeReconfig(body []byte) (Reconfig, error) {
	d := jute.NewDecoder(body)
	r := Reconfig{d.Buffer(), d.Buffer(), d.Buffer(), d.Int64()}
	return r, d.Err()
}
