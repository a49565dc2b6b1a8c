package session_test

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

func (r *rig) wait(d time.Duration) {
	for end := r.waited + d; r.waited < end; r.waited += 100 * time.Millisecond {
		r.step(r.core.Wake)
		r.commit()
	}
}

func TestOnlyTheServersOwnDelayKeepsASessionAlive(t *testing.T) {
	r := newRig(t)
	paused, slow, frozen := r.open(), r.open(), r.open()
	for _, w := range []*wire{paused, slow, frozen} {
		w.conn.Hold(true)
		w.call(get("/"))
	}
	frozen.conn.BeginWrite()
	for range 7 { // the timeout is 10 s and the tick 3 s
		slow.conn.BeginWrite()
		r.wait(2 * time.Second)
		slow.conn.EndWrite()
	}
	if paused.conn.Closed() || slow.conn.Closed() || !frozen.conn.Closed() {
		t.Errorf("expired: paused %v, slow %v, frozen %v", paused.conn.Closed(), slow.conn.Closed(), frozen.conn.Closed())
	}
}

func TestPastTheServersBudgetLargeRepliesAreRefused(t *testing.T) {
	r := newRig(t)
	healthy := r.open()
	healthy.call(create("/a"), set("/a", bytes.Repeat([]byte("x"), 1_000_000)))
	ops := slices.Repeat([]protocol.Op{{Code: protocol.OpGetData, Path: []byte("/a")}}, 60)
	large := frame(protocol.OpMultiRead, protocol.AppendMulti(nil, ops))
	var hoarders []*wire
	for range 5 {
		w := r.open()
		w.send(large)
		hoarders = append(hoarders, w)
	}
	replies := healthy.call(large, get("/a"))
	if len(replies) != 2 || replies[0].Code != protocol.ErrThrottled || replies[1].Code != protocol.OK {
		t.Fatalf("%d replies, the first with %v", len(replies), replies[0].Code)
	}
	r.hub.Release(hoarders[0].conn)
	if code := healthy.call(large)[0].Code; code != protocol.OK {
		t.Errorf("with room again: %v", code)
	}
}

func TestABacklogOfEventsKeepsItsOrder(t *testing.T) {
	r := newRig(t)
	idle, busy := r.open(), r.open()
	idle.call(addWatch("/"))
	long := "/" + strings.Repeat("n", 100_000)
	busy.call(create(long))
	for range 20 {
		busy.call(set(long, nil))
	}
	frames := idle.call(get("/"))
	inOrder := slices.IsSortedFunc(frames, func(a, b client.Frame) int { return cmp.Compare(a.Zxid, b.Zxid) })
	if len(frames) < 21 || !inOrder {
		t.Errorf("%d frames came, in order: %v", len(frames), inOrder)
	}
}
