package protocol_test

import (
	"strings"
	"testing"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

var ops = []struct {
	protocol.Op
	hex string
}{
	{protocol.Op{Code: 1, Path: path, Data: data, ACL: openACL, Mode: 3, TTL: -1}, pathHex + dataHex + aclHex + "00000003"},
	{protocol.Op{Code: 21, Path: path, ACL: openACL, Mode: 5, TTL: 8}, pathHex + "ffffffff" + aclHex + "00000005 0000000000000008"},
	{protocol.Op{Code: 2, Path: path, Version: -1, TTL: -1}, pathHex + "ffffffff"},
	{protocol.Op{Code: 4, Path: path, Watch: true, TTL: -1}, pathHex + "01"},
	{protocol.Op{Code: 5, Path: path, Data: data, Version: 7, TTL: -1}, pathHex + dataHex + "00000007"},
	{protocol.Op{Code: 6, Path: path, TTL: -1}, pathHex},
	{protocol.Op{Code: 7, Path: path, ACL: openACL, Version: 7, TTL: -1}, pathHex + aclHex + "00000007"},
	{protocol.Op{Code: 106, Path: path, WatchKind: 1, TTL: -1}, pathHex + "00000001"},
}

func TestOpEncodings(t *testing.T) {
	for _, op := range ops {
		same(t, op.Append(nil), unhex(op.hex))
		var got protocol.Op
		d := jute.NewDecoder(unhex(op.hex))
		got.Decode(&d, op.Code)
		same(t, []any{got, d.AtEOF()}, []any{op.Op, true})
	}
}

func TestMultiTakesOnlyItsOwnKinds(t *testing.T) {
	reads := []protocol.Op{ops[3].Op}
	body := protocol.AppendMulti(nil, reads)
	same(t, body, unhex("00000004 00 ffffffff"+ops[3].hex+"ffffffff 01 ffffffff"))
	got, err := protocol.DecodeMulti(nil, body, protocol.OpMultiRead)
	same(t, []any{got, err}, []any{reads, nil})
	_, asWrite := protocol.DecodeMulti(nil, body, protocol.OpMulti)
	_, unended := protocol.DecodeMulti(nil, body[:len(body)-1], protocol.OpMultiRead)
	same(t, asWrite != nil && unended != nil, true)
	same(t, protocol.AppendMultiError(nil, -2), unhex("ffffffff 00 fffffffe fffffffe"))
}

func TestReplies(t *testing.T) {
	stat := protocol.Stat{
		Czxid: 1, Mzxid: 2, Ctime: 3, Mtime: 4, Version: 5, Cversion: 6, Aversion: 7,
		EphemeralOwner: 8, DataLength: 9, NumChildren: 10, Pzxid: 11,
	}
	encoded := unhex("0000000000000001 0000000000000002 0000000000000003 0000000000000004 00000005 00000006 00000007" +
		"0000000000000008 00000009 0000000a 000000000000000b")
	same(t, stat.Append(nil), encoded)
	d := jute.NewDecoder(encoded)
	same(t, protocol.DecodeStat(&d), stat)

	frame := protocol.AppendEvent(nil, 6, protocol.EventDeleted, path)
	same(t, frame, unhex("0000001e ffffffff 0000000000000006 00000000 00000002 00000003"+pathHex))
	d = jute.NewDecoder(frame[4:])
	same(t, protocol.DecodeReplyHeader(&d), protocol.ReplyHeader{Xid: -1, Zxid: 6})
	event, watched := protocol.DecodeEvent(&d)
	same(t, []any{event, watched}, []any{protocol.EventDeleted, path})
}

func TestHandshakeEchoesTheReadOnlyFlag(t *testing.T) {
	session := "00000064 0000000000000007 00000010" + strings.Repeat("ab", protocol.PasswordSize)
	for flag, length := range map[string]string{"": "00000024", "01": "00000025"} {
		var h protocol.Handshake
		same(t, h.DecodeRequest(unhex("00000000 0000000000000005"+session+flag)), nil)
		same(t, []any{h.LastZxid, h.ReadOnly}, []any{protocol.Zxid(5), flag != ""})
		same(t, h.AppendReply(nil), unhex(length+"00000000"+session+flag))
	}
}

func TestZxidFollows(t *testing.T) {
	const last, next = protocol.Zxid(1<<32 | 5), protocol.Zxid(3 << 32)
	same(t, []bool{(last + 1).Follows(last), (next + 1).Follows(last)}, []bool{true, true})
	same(t, []bool{last.Follows(last), (last + 2).Follows(last), (next + 2).Follows(last)}, []bool{false, false, false})
}

func FuzzOp(f *testing.F) {
	for _, op := range ops {
		f.Add(int8(op.Code), unhex(op.hex))
	}
	f.Fuzz(func(t *testing.T, code int8, body []byte) {
		var op, again protocol.Op
		d := jute.NewDecoder(body)
		if op.Decode(&d, protocol.Opcode(code)); d.Err() != nil {
			return
		}
		d = jute.NewDecoder(op.Append(nil))
		again.Decode(&d, op.Code)
		same(t, again, op)
		if op.ACL != nil {
			d = jute.NewDecoder(op.ACL)
			protocol.DecodeACL(&d)
			same(t, d.AtEOF(), true)
		}
	})
}

func FuzzMulti(f *testing.F) {
	f.Add(protocol.AppendMulti(nil, []protocol.Op{ops[0].Op, ops[2].Op}))
	f.Add(protocol.AppendMulti(nil, []protocol.Op{ops[3].Op}))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, kind := range []protocol.Opcode{protocol.OpMulti, protocol.OpMultiRead} {
			if decoded, err := protocol.DecodeMulti(nil, body, kind); err == nil {
				again, err := protocol.DecodeMulti(nil, protocol.AppendMulti(nil, decoded), kind)
				same(t, []any{again, err}, []any{decoded, nil})
			}
		}
	})
}

func FuzzHandshakeAndReconfig(f *testing.F) {
	f.Add((&protocol.Handshake{Password: data, HasReadOnly: true}).AppendRequest(nil)[4:])
	f.Add((&protocol.Reconfig{Joining: data, FromVersion: -1}).Append(nil))
	f.Fuzz(func(t *testing.T, payload []byte) {
		var request, reply, again protocol.Handshake
		if request.DecodeRequest(payload) == nil && request.Password != nil {
			same(t, again.DecodeRequest(request.AppendRequest(nil)[4:]), nil)
			same(t, again, request)
		}
		if again = (protocol.Handshake{}); reply.DecodeReply(payload) == nil && reply.Password != nil {
			same(t, again.DecodeReply(reply.AppendReply(nil)[4:]), nil)
			same(t, again, reply)
		}
		if r, err := protocol.DecodeReconfig(payload); err == nil {
			encoded := r.Append(nil)
			same(t, encoded, payload[:len(encoded)])
		}
	})
}
