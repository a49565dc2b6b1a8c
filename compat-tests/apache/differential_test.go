//go:build interop

package apache_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the differential test")
	seedCount = flag.Uint64("seeds", 10, "how many seeds the differential test runs under each configuration")
)

const (
	stepsPerSeed = 400
	twinCount    = 3
)

// TestDifferential sends the same random requests to Apache and gozk.
func TestDifferential(t *testing.T) {
	seen := coverage{ops: map[protocol.Opcode]int{}, successes: map[protocol.Opcode]int{}, codes: map[protocol.Code]int{}, events: map[protocol.EventType]int{}}
	for stream, config := range []struct {
		name  string
		lines []string
	}{
		{"extended", []string{"extendedTypesEnabled=true", "enforceQuota=true"}},
		{"stock", nil},
		{"skipACL", []string{"skipACL=yes", "reconfigEnabled=true", "extendedTypesEnabled=true"}},
	} {
		t.Run(config.name, func(t *testing.T) {
			servers := startBoth(t, config.lines...)
			for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
				c := comparison{t: t, servers: servers, seed: seed, generator: newGenerator(seed, stream), seen: &seen}
				c.run()
			}
			checkDigestsMatched(t, servers[1])
		})
	}
	if !t.Failed() {
		seen.report(t)
	}
}

// A twin is one session on each server.
type twin [2]*client.Conn

// A comparison is one seed's run. It leaves the tree as it found it.
type comparison struct {
	*generator
	t        *testing.T
	servers  [2]*launch.Member
	seed     uint64
	seen     *coverage
	twins    []*twin
	sessions [2]map[int64]int
	history  []string
}

func (c *comparison) run() {
	c.sessions = [2]map[int64]int{{}, {}}
	for i := range twinCount {
		c.twins = append(c.twins, new(twin))
		c.connect(i, false)
	}
	for range stepsPerSeed {
		c.step(c.IntN(twinCount))
	}
	c.compareAndClearTree()
}

func (c *comparison) step(who int) {
	switch n := c.IntN(100); {
	case n < 2:
		c.connect(who, true)
		c.exchange(who, c.setWatches())
	case n < 12:
		c.exchange(who, c.damage(c.solitary()))
	case n < 17:
		for _, r := range c.quota() {
			c.exchange(who, r)
		}
	case n < 32:
		c.pipelined = true
		burst := make([]request, 2+c.IntN(20))
		for i := range burst {
			burst[i] = c.damage(c.ordinary())
		}
		c.pipelined = false
		c.exchange(who, burst...)
	default:
		c.exchange(who, c.damage(c.ordinary()))
	}
}

// connect opens a session, or resumes it, which must end its old connection.
func (c *comparison) connect(who int, resume bool) {
	c.history = append(c.history, fmt.Sprintf("session %d connects, resume=%v", who, resume))
	for side, old := range c.twins[who] {
		hello := client.NewSession(sessionTimeout)
		if resume {
			hello = old.Resume()
		}
		conn := dial(c.t, c.servers[side], hello)
		if old != nil {
			if frame, err := old.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
				c.fail("%v left the old connection open: %+v, %v", c.servers[side], frame, err)
			}
			old.Close()
		}
		c.twins[who][side], c.sessions[side][conn.Session.Session] = conn, who+1
	}
}

// exchange pipelines requests on one session, and compares all that every
// session hears as a result.
func (c *comparison) exchange(who int, requests ...request) {
	for _, r := range requests {
		c.history = append(c.history, fmt.Sprintf("session %d: %v", who, r))
	}
	ends := requests[0].op == protocol.OpCloseSession
	closed := c.compare(who, requests, ends)
	for other := range c.twins {
		if other != who {
			c.compare(other, nil, ends)
		}
	}
	if closed {
		c.connect(who, !ends)
	}
}

func (c *comparison) compare(who int, requests []request, anyEventOrder bool) (closed bool) {
	heard := [2]transcript{c.converse(who, 0, requests), c.converse(who, 1, requests)}
	heard[0] = slices.DeleteFunc(heard[0], func(l line) bool { return c.leaksCatchUp(who, l.event) })
	var texts [2][]string
	for side := range heard {
		texts[side] = heard[side].texts(anyEventOrder)
	}
	for i := range max(len(texts[0]), len(texts[1])) {
		apache, gozk := append(texts[0], "nothing")[i], append(texts[1], "nothing")[i]
		if apache != gozk {
			c.fail("session %d heard, as frame %d\n  Apache: %s\n  gozk:   %s\nfor %v", who, i, apache, gozk, heard[0][min(i, len(heard[0])-1)].asked)
		}
	}
	for _, l := range heard[0] {
		c.seen.add(l)
		if l.reply != nil {
			c.known = append(c.known, l.reply.created...)
		}
	}
	return heard[0][len(heard[0])-1].closed
}

// leaksCatchUp reports whether an event is one that gozk withholds on purpose:
// Apache's setWatches tells of changes to znodes that the client may not read.
func (c *comparison) leaksCatchUp(who int, event client.Event) bool {
	if event.Zxid != protocol.NoZxid || event.Type == protocol.EventDeleted {
		return false
	}
	var verdict [2]client.Frame // both are asked, to keep the xids in step
	for side, conn := range c.twins[who] {
		var err error
		verdict[side], err = conn.Do(protocol.Op{Code: protocol.OpGetData, Path: []byte(event.Path)})
		check(c.t, err)
	}
	return verdict[0].Code == protocol.ErrNoAuth
}

// converse ends with a ping, whose reply follows every event so far and shows
// that the connection is still open.
func (c *comparison) converse(who, side int, requests []request) (heard transcript) {
	conn := c.twins[who][side]
	for _, r := range requests {
		conn.Send(r.op, r.body)
	}
	err, ending := conn.Flush(), false
	for i, r := range append(slices.Clip(requests), request{op: protocol.OpPing}) {
		if i == len(requests) && err == nil && !ending {
			conn.SendXid(protocol.XidPing, protocol.OpPing, nil)
			err = conn.Flush()
		}
		for answered := false; !answered; {
			var frame client.Frame
			if err == nil {
				frame, err = conn.Next()
			}
			switch {
			case errors.Is(err, os.ErrDeadlineExceeded):
				c.fail("%v did not answer %v", c.servers[side], r)
			case err != nil:
				return append(heard, line{asked: r, closed: true})
			case frame.Xid == protocol.XidEvent:
				event, _ := frame.Event()
				heard = append(heard, line{asked: r, event: event, eventText: read(0, frame, nil).String()})
			default:
				heard, answered = append(heard, line{asked: r, reply: read(r.op, frame, c.sessions[side])}), true
				c.zxid = max(c.zxid, frame.Zxid)
				// A ping would race with Apache's close.
				ending = r.op == protocol.OpCloseSession || frame.Zxid == protocol.NoZxid || frame.Code == protocol.ErrAuthFailed
			}
		}
	}
	return heard
}

func (c *comparison) compareAndClearTree() {
	c.exchange(0, authRequest([]byte("digest"), []byte(superCredential)))
	paths := walk(c.t, c.twins[0][0])
	if got := walk(c.t, c.twins[0][1]); !slices.Equal(got, paths) {
		c.fail("the znodes are\n  Apache: %q\n  gozk:   %q", paths, got)
	}
	for _, path := range paths {
		c.exchange(0, pathRequest(protocol.OpGetData, path), pathRequest(protocol.OpGetACL, path), pathRequest(protocol.OpGetChildren, path),
			pathRequest(protocol.OpSetACL, path), pathRequest(protocol.OpDelete, path))
	}
	for _, twin := range c.twins {
		check(c.t, errors.Join(twin[0].CloseSession(), twin[1].CloseSession()))
	}
}

func (c *comparison) fail(format string, args ...any) {
	c.t.Helper()
	c.t.Fatalf("-seed=%d: %s\nafter:\n%s", c.seed, fmt.Sprintf(format, args...), strings.Join(c.history[max(len(c.history)-25, 0):], "\n"))
}

// A line is a reply, an event, or the end of the connection.
type line struct {
	asked     request
	reply     *reading
	event     client.Event
	eventText string
	closed    bool
}

type transcript []line

// Apache deletes a closed session's ephemerals in the order of a hash set.
func (t transcript) texts(anyEventOrder bool) (texts []string) {
	for _, l := range t {
		switch {
		case l.closed:
			texts = append(texts, "closed")
		case l.reply != nil:
			texts = append(texts, l.reply.String())
		default:
			if texts = append(texts, l.eventText); anyEventOrder {
				slices.Sort(texts)
			}
		}
	}
	return texts
}

// coverage counts what the servers agreed on.
type coverage struct {
	ops, successes map[protocol.Opcode]int
	codes          map[protocol.Code]int
	events         map[protocol.EventType]int
}

func (s *coverage) add(l line) {
	switch {
	case l.reply != nil:
		s.ops[l.asked.op]++
		if !slices.ContainsFunc(l.reply.codes, func(code protocol.Code) bool { return code != protocol.OK }) {
			s.successes[l.asked.op]++
		}
		for _, code := range l.reply.codes {
			s.codes[code]++
		}
	case !l.closed:
		s.events[l.event.Type]++
	}
}

func (s *coverage) report(t *testing.T) {
	for _, op := range slices.Sorted(maps.Keys(opNames)) {
		t.Logf("%-22s %7d sent, %7d succeeded", opNames[op], s.ops[op], s.successes[op])
		alwaysFails := op == protocol.OpCheck || op == protocol.OpReconfig
		if s.ops[op] == 0 || s.successes[op] == 0 && !alwaysFails {
			t.Errorf("%s was not exercised", opNames[op])
		}
	}
	for _, code := range slices.Sorted(maps.Keys(s.codes)) {
		t.Logf("code %4d %7d  %v", code, s.codes[code], code)
	}
	for _, code := range []protocol.Code{
		protocol.ErrRuntimeInconsistency, protocol.ErrMarshalling, protocol.ErrUnimplemented, protocol.ErrBadArguments,
		protocol.ErrNoNode, protocol.ErrNoAuth, protocol.ErrBadVersion, protocol.ErrNoChildrenForEphemerals,
		protocol.ErrNodeExists, protocol.ErrNotEmpty, protocol.ErrInvalidACL, protocol.ErrAuthFailed,
		protocol.ErrNoWatcher, protocol.ErrReconfigDisabled, protocol.ErrQuotaExceeded,
	} {
		if s.codes[code] == 0 {
			t.Errorf("code %d (%v) never occurred", code, code)
		}
	}
	t.Logf("events by type: %v", s.events)
	for event := protocol.EventCreated; event <= protocol.EventChildrenChanged; event++ {
		if s.events[event] == 0 {
			t.Errorf("no event of type %d occurred", event)
		}
	}
}
