package bench

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Every child's name is nameTemplate with a number in its last hex digits.
const (
	nameTemplate = "benchmark-znode-00000000"
	nameDigits   = 8
	multiSize    = 10
)

// A request is encoded once, then aimed at one znode after another.
type request struct {
	name      string
	op        protocol.Opcode
	body      []byte
	numbers   [][]byte // the digits of each path in body
	wellMade  func(reply []byte) bool
	tolerated protocol.Code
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

func childPath(dir string) []byte { return []byte(dir + "/" + nameTemplate) }

func openACL() protocol.EncodedACL { return protocol.AppendACL(nil, protocol.OpenACL()) }

func newRequest(name string, op protocol.Opcode, body []byte, wellMade func([]byte) bool) *request {
	r := &request{name: name, op: op, body: body, wellMade: wellMade}
	for rest := body; ; {
		at := bytes.Index(rest, []byte(nameTemplate))
		if at < 0 {
			return r
		}
		end := at + len(nameTemplate)
		r.numbers, rest = append(r.numbers, rest[end-nameDigits:end]), rest[end:]
	}
}

func getRequest(dir string, value []byte) *request {
	op := protocol.Op{Code: protocol.OpGetData, Path: childPath(dir)}
	data := jute.AppendBuffer(nil, value)
	return newRequest("getData", op.Code, op.Append(nil), func(reply []byte) bool {
		return bytes.HasPrefix(reply, data) && isStat(reply[len(data):], len(value))
	})
}

func setOp(dir string, value []byte) protocol.Op {
	return protocol.Op{Code: protocol.OpSetData, Path: childPath(dir), Data: value, Version: protocol.AnyVersion}
}

func setRequest(dir string, value []byte) *request {
	op := setOp(dir, value)
	return newRequest("setData", op.Code, op.Append(nil), func(reply []byte) bool { return isStat(reply, len(value)) })
}

func multiRequest(dir string, value []byte) *request {
	body := protocol.AppendMulti(nil, slices.Repeat([]protocol.Op{setOp(dir, value)}, multiSize))
	header, end := protocol.AppendMultiHeader(nil, protocol.OpSetData, protocol.OK), protocol.AppendMultiEnd(nil)
	return newRequest("multi", protocol.OpMulti, body, func(reply []byte) bool {
		d := jute.NewDecoder(reply)
		for range multiSize {
			if !bytes.Equal(d.Take(len(header)), header) || !isStat(d.Take(protocol.StatSize), len(value)) {
				return false
			}
		}
		return bytes.Equal(d.Rest(), end)
	})
}

func createRequest(dir string, value []byte, mode protocol.CreateMode) *request {
	op := protocol.Op{Code: protocol.OpCreate, Path: childPath(dir), Data: value, ACL: openACL(), Mode: mode}
	path := jute.AppendBuffer(nil, op.Path)
	return newRequest("create", op.Code, op.Append(nil), func(reply []byte) bool {
		return len(reply) == len(path) && bytes.HasPrefix(reply, path[:len(path)-nameDigits])
	})
}

func deleteRequest(dir string) *request {
	op := protocol.Op{Code: protocol.OpDelete, Path: childPath(dir), Version: protocol.AnyVersion}
	return newRequest("delete", op.Code, op.Append(nil), func(reply []byte) bool { return len(reply) == 0 })
}

func listRequest(dir string) *request {
	op := protocol.Op{Code: protocol.OpGetChildren, Path: []byte(dir)}
	names := jute.AppendStrings(nil, slices.Repeat([]string{nameTemplate}, listSize))
	start := names[:bytes.Index(names, []byte(nameTemplate))+len(nameTemplate)-nameDigits]
	return newRequest("getChildren", op.Code, op.Append(nil), func(reply []byte) bool {
		return len(reply) == len(names) && bytes.HasPrefix(reply, start)
	})
}

// isStat reads one field in place; decoding them all would slow the load.
func isStat(b []byte, dataLength int) bool {
	const dataLengthOffset = 52
	return len(b) == protocol.StatSize && int(binary.BigEndian.Uint32(b[dataLengthOffset:])) == dataLength
}
