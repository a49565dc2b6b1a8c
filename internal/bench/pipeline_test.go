package bench

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A getReply is a correct answer to getData, for a test to spoil.
type getReply struct {
	protocol.ReplyHeader
	data  []byte
	stat  protocol.Stat
	extra []byte
}

// cannedTree is served by something that answers every getData alike, and only
// once a whole window of them is in flight.
func cannedTree(t testing.TB, window int, spoil func(*getReply)) *Tree {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	tree := &Tree{Servers: []string{listener.Addr().String()}, Znodes: 20_000, Size: 256, root: "/canned", value: make([]byte, 256)}
	var serving sync.WaitGroup
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	serving.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			serving.Go(func() { serveCanned(socket, tree.value, window, spoil) })
		}
	})
	return tree
}

func serveCanned(socket net.Conn, value []byte, window int, spoil func(*getReply)) {
	defer socket.Close()
	in, frame := bufio.NewReader(socket), make([]byte, 1024)
	read := func() bool {
		_, _ = io.ReadFull(in, frame[:4])
		_, err := io.ReadFull(in, frame[:binary.BigEndian.Uint32(frame)%1024])
		return err == nil
	}
	read()
	_, _ = socket.Write((&protocol.Handshake{Session: 1}).AppendReply(nil))
	var out []byte
	var reply getReply
	for gets := 0; read(); {
		d := jute.NewDecoder(frame)
		reply = getReply{ReplyHeader: protocol.ReplyHeader{Xid: d.Int32()}, data: value, stat: protocol.Stat{DataLength: int32(len(value))}}
		if protocol.Opcode(d.Int32()) != protocol.OpGetData {
			_, _ = socket.Write(reply.Append(nil))
			continue
		}
		spoil(&reply)
		b, mark := reply.Begin(out)
		out = jute.EndBuffer(append(reply.stat.Append(jute.AppendBuffer(b, reply.data)), reply.extra...), mark)
		if gets++; gets%window == 0 {
			_, _ = socket.Write(out)
			out = out[:0]
		}
	}
}

func TestEveryReplyIsChecked(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*getReply)
		want  string
	}{
		"xid":     {func(r *getReply) { r.Xid++ }, "out of order"},
		"code":    {func(r *getReply) { r.Code = protocol.ErrNoNode }, "no such znode"},
		"length":  {func(r *getReply) { r.data = r.data[1:] }, "wrong reply"},
		"content": {func(r *getReply) { r.data = append([]byte{1}, r.data[1:]...) }, "wrong reply"},
		"stat":    {func(r *getReply) { r.stat.DataLength-- }, "wrong reply"},
		"trailer": {func(r *getReply) { r.extra = []byte{0} }, "wrong reply"},
	} {
		tree := cannedTree(t, 8, func(r *getReply) {
			if r.Xid == 100 {
				c.spoil(r)
			}
		})
		for _, rate := range []int{0, 10_000} {
			_, err := tree.RunAt(t.Context(), Workload{Connections: 1, InFlight: 8, script: getScript}, time.Minute, rate)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("a wrong %s at rate %d gave %v, want %q", name, rate, err, c.want)
			}
		}
	}
}

// A generator that waited for each reply would see the stall just once.
func TestAStallIsChargedToEveryRequestThatWasDue(t *testing.T) {
	const stall = 200 * time.Millisecond
	tree := cannedTree(t, 1, func(r *getReply) {
		if r.Xid == 2 {
			time.Sleep(stall)
		}
	})
	result, err := tree.RunAt(t.Context(), Workload{Connections: 1, InFlight: 1, script: getScript}, stall/2, 20_000)
	if err != nil || result.Operations != 2000 || result.P50 < stall/2 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// BenchmarkCeiling shows how fast the generator goes when the server does next to nothing.
func BenchmarkCeiling(b *testing.B) {
	tree := cannedTree(b, 64, func(*getReply) {})
	for b.Loop() {
		result, err := tree.Run(b.Context(), Workloads()[0], time.Second)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(result.Rate(), "replies/s")
	}
}
