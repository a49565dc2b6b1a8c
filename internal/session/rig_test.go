package session_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// A rig is a real standalone server with no goroutine, whose writes commit and
// whose clock moves only when the test says so.
type rig struct {
	t      *testing.T
	hub    *session.Hub
	core   *replica.Core
	store  *storage.Store
	waited time.Duration
}

func (r *rig) Elapsed() time.Duration { return time.Second + r.waited }
func (r *rig) UnixMilli() int64       { return 1_700_000_000_000 }

func newRig(t *testing.T) *rig {
	r := newElectingRig(t)
	r.step(r.core.Node().Start)
	return r
}

func newElectingRig(t *testing.T) *rig {
	r, cfg, state := &rig{t: t}, config.Default(), &replica.State{}
	cfg.TTLEnabled, cfg.EnforceQuota = true, true
	var err error
	r.store, err = storage.Open(storage.Options{FS: vfs.NewMem(), DataDir: "/data", PreAllocBytes: 4096, Log: zerolog.Nop()})
	r.check(err)
	r.hub = session.NewHub(session.Options{Config: cfg, State: state, Clock: r, Log: zerolog.Nop()})
	r.core, err = replica.NewCore(replica.Options{
		Config: cfg, Store: r.store, State: state, Clients: r.hub, Clock: r,
		Random: rand.NewChaCha8([32]byte{}), Enter: r.step, Log: zerolog.Nop(),
	}, noPeers{})
	r.check(err)
	t.Cleanup(func() {
		r.core.Close()
		r.check(r.store.Close())
	})
	return r
}

func (r *rig) check(err error) {
	if err != nil {
		r.t.Helper()
		r.t.Fatal(err)
	}
}

func (r *rig) step(event func()) { r.check(r.core.Step(event)) }

func (r *rig) commit() {
	_, err := r.store.Sync()
	r.check(err)
	r.step(func() {})
}

// A wire is one connection's transport. Like a socket, it feeds a paused
// connection only after Resume.
type wire struct {
	*rig
	conn   *session.Conn
	input  []byte
	paused bool
}

func (w *wire) Flush()       {}
func (w *wire) FlushInTurn() {}
func (w *wire) Resume()      { w.paused = false }

func (r *rig) connect() *wire {
	w := &wire{rig: r}
	w.conn = r.hub.Connect(w, []protocol.Identity{{Scheme: "ip", ID: "127.0.0.1"}})
	return w
}

func hello() []byte {
	handshake := client.NewSession(10 * time.Second)
	return handshake.AppendRequest(nil)
}

func (r *rig) open() *wire {
	w := r.connect()
	w.send(hello())
	r.commit()
	w.take()
	return w
}

func (w *wire) send(frames ...[]byte) {
	for _, frame := range frames {
		w.input = append(w.input, frame...)
	}
	for !w.paused && !w.conn.Closed() {
		fed := w.conn.Feed(w.input)
		w.paused = fed.Paused // a sync can resume it at once
		w.step(func() { w.core.Submit(w.conn, fed.Requests) })
		if w.input = w.input[fed.Consumed:]; fed.Need > 0 {
			return
		}
	}
}

// take returns all the output so far.
func (w *wire) take() (all []byte) {
	for out, _ := w.conn.Output(); len(out) > 0; out, _ = w.conn.Output() {
		all = append(all, out...)
	}
	return all
}

// call sends frames, commits until nothing more happens, and returns what came back.
func (w *wire) call(frames ...[]byte) (replies []client.Frame) {
	w.t.Helper()
	for w.send(frames...); ; w.send() {
		w.commit()
		out := w.take()
		if len(out) == 0 {
			return replies
		}
		replies = append(replies, w.split(out)...)
	}
}

func (w *wire) split(out []byte) (frames []client.Frame) {
	for d := jute.NewDecoder(out); len(d.Rest()) > 0; {
		payload := jute.NewDecoder(d.Buffer())
		frames = append(frames, client.Frame{ReplyHeader: protocol.DecodeReplyHeader(&payload), Body: payload.Rest()})
		w.check(payload.Err())
	}
	return frames
}

func frame(op protocol.Opcode, body []byte) []byte {
	b, mark := protocol.BeginRequest(nil, 1, op)
	return jute.EndBuffer(append(b, body...), mark)
}

func opFrame(op protocol.Op) []byte { return frame(op.Code, op.Append(nil)) }

func createOp(path string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: protocol.AppendACL(nil, protocol.OpenACL()), Mode: mode}
}

func create(path string) []byte { return opFrame(createOp(path, protocol.Persistent)) }

func set(path string, data []byte) []byte {
	return opFrame(protocol.Op{Code: protocol.OpSetData, Path: []byte(path), Data: data, Version: protocol.AnyVersion})
}

func get(path string) []byte {
	return opFrame(protocol.Op{Code: protocol.OpGetData, Path: []byte(path)})
}

func addWatch(path string) []byte {
	return opFrame(protocol.Op{Code: protocol.OpAddWatch, Path: []byte(path), WatchKind: 1})
}

func login(credential string) []byte {
	return frame(protocol.OpAuth, jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), credential))
}

// noPeers is the network of a standalone server.
type noPeers struct{ quorum.Network }

func (noPeers) Dispatch() {}
