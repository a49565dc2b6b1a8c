package bench

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// NameTemplate is every child's name, but for a number in its last hex digits.
const NameTemplate = "benchmark-znode-00000000"

const (
	nameDigits = 8
	multiSize  = 10
)

// A request is encoded once, then aimed at one znode after another.
type request struct {
	name      string
	op        protocol.Opcode
	body      []byte
	numbers   [][]byte // the digits of each path in body
	wellMade  func(reply []byte) bool
	tolerated protocol.Code
	xid       int32 // if the opcode has a fixed one
	needsNext bool  // a run may not end here
}

// aim points the request's i-th path at a child.
func (r *request) aim(i int, child uint32) *request {
	var number [4]byte
	binary.BigEndian.PutUint32(number[:], child)
	hex.Encode(r.numbers[i], number[:])
	return r
}

func (r *request) check(reply client.Frame) error {
	switch {
	case reply.Code == protocol.OK && !r.wellMade(reply.Body):
		return fmt.Errorf("%s: wrong reply of %d bytes, beginning %.32x", r.name, len(reply.Body), reply.Body)
	case reply.Code != protocol.OK && reply.Code != r.tolerated:
		return fmt.Errorf("%s: %w", r.name, reply.Code)
	default:
		return nil
	}
}

func childPath(dir string) []byte { return []byte(dir + "/" + NameTemplate) }

func openACL() protocol.EncodedACL { return protocol.AppendACL(nil, protocol.OpenACL()) }

func newRequest(name string, op protocol.Opcode, body []byte, wellMade func([]byte) bool) *request {
	r := &request{name: name, op: op, body: body, wellMade: wellMade}
	for rest := body; ; {
		at := bytes.Index(rest, []byte(NameTemplate))
		if at < 0 {
			return r
		}
		end := at + len(NameTemplate)
		r.numbers, rest = append(r.numbers, rest[end-nameDigits:end]), rest[end:]
	}
}

// A shape says whether bytes are exactly one part of a reply.
type shape struct {
	size    int
	matches func([]byte) bool
}

func exactly(want []byte) shape {
	return shape{len(want), func(b []byte) bool { return bytes.Equal(b, want) }}
}

// statOf reads one field in place; decoding them all would slow the load.
func statOf(value []byte) shape {
	const dataLengthOffset = 52
	return shape{protocol.StatSize, func(b []byte) bool { return int(binary.BigEndian.Uint32(b[dataLengthOffset:])) == len(value) }}
}

// madeOf accepts a reply of just these parts.
func madeOf(parts ...shape) func([]byte) bool {
	return func(reply []byte) bool {
		for _, part := range parts {
			if len(reply) < part.size || !part.matches(reply[:part.size]) {
				return false
			}
			reply = reply[part.size:]
		}
		return len(reply) == 0
	}
}

func opRequest(name string, op protocol.Op, reply ...shape) *request {
	return newRequest(name, op.Code, op.Append(nil), madeOf(reply...))
}

// multiRequest repeats one operation.
func multiRequest(code protocol.Opcode, op protocol.Op, result ...shape) *request {
	body := protocol.AppendMulti(nil, slices.Repeat([]protocol.Op{op}, multiSize))
	entry := append([]shape{exactly(protocol.AppendMultiHeader(nil, op.Code, protocol.OK))}, result...)
	return newRequest("multi", code, body, madeOf(append(slices.Repeat(entry, multiSize), exactly(protocol.AppendMultiEnd(nil)))...))
}

func childOp(code protocol.Opcode, dir string) protocol.Op {
	return protocol.Op{Code: code, Path: childPath(dir), ACL: openACL(), Version: protocol.AnyVersion}
}

func dataOf(value []byte) []shape {
	return []shape{exactly(jute.AppendBuffer(nil, value)), statOf(value)}
}

func getRequest(dir string, value []byte, watch bool) *request {
	return opRequest("getData", protocol.Op{Code: protocol.OpGetData, Path: childPath(dir), Watch: watch}, dataOf(value)...)
}

func setOp(dir string, value []byte) protocol.Op {
	return protocol.Op{Code: protocol.OpSetData, Path: childPath(dir), Data: value, Version: protocol.AnyVersion}
}

func setRequest(dir string, value []byte) *request {
	return opRequest("setData", setOp(dir, value), statOf(value))
}

// childOf is the path of any child of dir.
func childOf(dir string) shape {
	path := jute.AppendBuffer(nil, childPath(dir))
	return shape{len(path), func(b []byte) bool { return bytes.HasPrefix(b, path[:len(path)-nameDigits]) }}
}

func createRequest(code protocol.Opcode, dir string, value []byte, mode protocol.CreateMode) *request {
	op := protocol.Op{Code: code, Path: childPath(dir), Data: value, ACL: openACL(), Mode: mode, TTL: time.Hour.Milliseconds()}
	if code == protocol.OpCreate {
		return opRequest("create", op, childOf(dir))
	}
	return opRequest("create", op, childOf(dir), statOf(value))
}

func deleteRequest(dir string) *request { return opRequest("delete", childOp(protocol.OpDelete, dir)) }

// listRequest accepts from least to most children, and then the rest.
func listRequest(code protocol.Opcode, dir string, least, most int, rest ...shape) *request {
	op := protocol.Op{Code: code, Path: []byte(dir)}
	name, ends := jute.AppendString(nil, NameTemplate), madeOf(rest...)
	return newRequest("getChildren", op.Code, op.Append(nil), func(reply []byte) bool {
		d := jute.NewDecoder(reply)
		count := d.Count()
		return least <= count && count <= most && bytes.HasPrefix(d.Take(count*len(name)), name[:len(name)-nameDigits]) && ends(d.Rest())
	})
}
