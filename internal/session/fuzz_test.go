package session_test

import (
	"slices"
	"testing"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// FuzzClientFrames feeds any bytes, in pieces of any size, to an open connection.
// Each whole frame gets one reply, in order, unless the connection closes.
func FuzzClientFrames(f *testing.F) {
	ttl := createOp("/a/t", protocol.PersistentSequentialTTL)
	ttl.Code, ttl.TTL = protocol.OpCreateTTL, 5
	reads := protocol.AppendMulti(nil, []protocol.Op{{Code: protocol.OpGetChildren, Path: []byte("/")}})
	f.Add(slices.Concat(addWatch("/"), create("/a"), set("/a", []byte("x")), get("/a"), login("a:b"), frame(protocol.OpWhoAmI, nil)), uint8(7))
	f.Add(slices.Concat(multi(createOp("/a", protocol.Container), ttl), frame(protocol.OpMultiRead, reads)), uint8(255))
	f.Add(slices.Concat(setWatches(paths("/a"), paths("/"), paths("/b")), frame(protocol.OpSync, jute.AppendString(nil, "/"))), uint8(0))
	f.Add(slices.Concat(opFrame(createOp("/e", protocol.Ephemeral)), frame(protocol.OpCloseSession, nil), get("/e")), uint8(40))
	f.Add(slices.Concat(create("/zookeeper/quota/a"), create("/zookeeper/quota/a/zookeeper_limits"),
		create("/zookeeper/quota/a/zookeeper_stats"), create("/a")), uint8(90))
	f.Add(hello(), uint8(3))
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) {
		r := newRig(t)
		bystander, w, stranger := r.open(), r.open(), r.connect()
		for part := range slices.Chunk(input, int(piece)+1) {
			w.send(part)
			stranger.send(part) // to which they are a handshake
		}
		requests := jute.NewDecoder(input)
		for _, reply := range w.call() {
			request := requests
			request.Int32()
			xid, op := request.Int32(), protocol.Opcode(request.Int32())
			if op == protocol.OpPing {
				xid = protocol.XidPing
			}
			if xid == protocol.XidEvent {
				return // its reply cannot be told from an event
			}
			if reply.Xid != protocol.XidEvent {
				if requests.Buffer(); reply.Xid != xid || requests.Err() != nil {
					t.Fatalf("a reply to xid %d came in place of xid %d", reply.Xid, xid)
				}
			}
		}
		if unanswered := requests.Buffer(); unanswered != nil && !w.conn.Closed() {
			t.Fatalf("%q got no reply", unanswered)
		}
		r.hub.Release(w.conn)
		r.hub.Release(stranger.conn)
		if count := r.hub.WatchCount(); count != 0 {
			t.Errorf("%d watches outlived their connections", count)
		}
		if replies := bystander.call(create("/bystander")); len(replies) != 1 || bystander.conn.Closed() {
			t.Errorf("another session got %+v", replies)
		}
	})
}
