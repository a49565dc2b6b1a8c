package session_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A reader that is woken too early would spin for as long as a commit takes.
func TestAPausedReaderSleepsUntilItCanGoOn(t *testing.T) {
	for name, scenario := range map[string]func(*testing.T) (w *wire, release func()){
		"a handshake during an election": func(t *testing.T) (*wire, func()) {
			w := newElectingRig(t).connect()
			w.send(hello())
			return w, func() { w.step(w.core.Node().Start) }
		},
		"a request behind the handshake": func(t *testing.T) (*wire, func()) {
			w := newRig(t).connect()
			w.send(hello(), get("/"))
			return w, w.commit
		},
		"auth behind a write": func(t *testing.T) (*wire, func()) {
			w := newRig(t).open()
			w.send(create("/a"), login("ann:a"))
			return w, w.commit
		},
		"a request behind closeSession": func(t *testing.T) (*wire, func()) {
			w := newRig(t).open()
			w.send(frame(protocol.OpCloseSession, nil), get("/"))
			return w, w.commit
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, release := scenario(t)
			if w.take(); !w.paused {
				t.Fatal("the reader was woken with nothing to do")
			}
			release()
			if w.take(); w.paused {
				t.Fatal("the reader was not woken")
			}
		})
	}
}

func TestALongElectionTurnsClientsAwayQuietly(t *testing.T) {
	w := newElectingRig(t).connect()
	w.waited = session.ElectionWait
	if replies := w.call(hello()); len(replies) > 0 || !w.conn.Closed() || w.conn.Cause() != nil {
		t.Errorf("got %+v, closed=%v, cause=%v", replies, w.conn.Closed(), w.conn.Cause())
	}
}

func TestAResumesTimeoutHasTheLastWord(t *testing.T) {
	for _, released := range []bool{false, true} {
		r := newRig(t)
		old := r.connect()
		old.send(hello())
		r.commit()
		var resume protocol.Handshake
		r.check(resume.DecodeReply(old.take()[4:]))
		old.conn.Hold(true)
		if old.call(get("/")); released {
			r.hub.Release(old.conn)
		}
		resume.TimeoutMs = 20_000
		r.connect().send(resume.AppendRequest(nil))
		r.commit()
		var last int32
		for range 2 {
			r.hub.Touched(func(_ int64, timeoutMs int32) { last = timeoutMs })
		}
		if last != resume.TimeoutMs {
			t.Errorf("released=%v: the last timeout reported is %d", released, last)
		}
	}
}

func data(reply []byte) string {
	d := jute.NewDecoder(reply)
	return d.Text()
}

func TestAReadWaitsOnlyForItsOwnSession(t *testing.T) {
	r := newRig(t)
	writer, reader := r.open(), r.open()
	writer.call(create("/a"), set("/a", []byte("0")))
	writer.send(set("/a", []byte("1")), get("/a"), set("/a", []byte("2")), get("/a"))
	reader.send(get("/a"))
	if replies := reader.split(reader.take()); len(replies) != 1 || data(replies[0].Body) != "0" {
		t.Fatalf("the other session got %+v, want the committed value at once", replies)
	}
	if early := writer.take(); len(early) > 0 {
		t.Fatalf("the writer got %q before the commit", early)
	}
	if replies := writer.call(); len(replies) != 4 || data(replies[1].Body) != "1" || data(replies[3].Body) != "2" {
		t.Fatalf("the writer got %+v, want each read to show the write before it", replies)
	}
}

func TestWhatCannotBeHeldBackClosesTheConnection(t *testing.T) {
	long := "/" + strings.Repeat("n", 1_000_000)
	for name, flood := range map[string]func(idle, busy *wire){
		"events": func(idle, busy *wire) {
			idle.call(addWatch("/"))
			busy.call(create(long))
			for range 70 {
				busy.call(set(long, nil))
			}
		},
		"reads that outgrow their reservation": func(idle, busy *wire) {
			busy.call(create("/a"))
			busy.send(set("/a", []byte(long)))
			idle.send(create("/b"), bytes.Repeat(get("/a"), 1000))
			busy.call()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			idle, busy := r.open(), r.open()
			flood(idle, busy)
			if out := idle.take(); !idle.conn.Closed() || idle.conn.Cause() == nil || len(out) > 0 {
				t.Errorf("closed=%v, cause=%v, with %d bytes kept", idle.conn.Closed(), idle.conn.Cause(), len(out))
			}
			if replies := busy.call(get("/")); len(replies) != 1 || replies[0].Code != protocol.OK {
				t.Errorf("the other session got %+v", replies)
			}
		})
	}
}

func TestReadsAndSubmittingDoNotAllocate(t *testing.T) {
	w := newRig(t).open()
	w.call(create("/a"))
	multi := frame(protocol.OpMulti, protocol.AppendMulti(nil, []protocol.Op{createOp("/b", protocol.Persistent)}))
	for name, input := range map[string][]byte{"getData": get("/a"), "setData": set("/a", nil), "multi": multi} {
		w := w.open()
		if allocs := testing.AllocsPerRun(500, func() {
			if fed := w.conn.Feed(input); fed.Consumed != len(input) {
				t.Fatalf("%s was not taken", name)
			}
			w.conn.Output()
		}); allocs > 0 {
			t.Errorf("%s allocates %v times", name, allocs)
		}
	}
}
