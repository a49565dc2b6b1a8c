package bench

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/internal/client"
)

// flushSize bounds the bytes buffered for one write.
const flushSize = 256 << 10

// A script returns one connection's next request, or nil at the end.
type script func() *request

// A pipeline keeps a fixed number of requests in flight on one connection. It
// answers each read of the socket with one look at the clock and one write.
type pipeline struct {
	conn    *client.Conn
	next    script
	start   time.Time
	stop    *atomic.Bool
	replies *atomic.Int64

	ring          []inFlight
	oldest, count int
	latency       histogram
	unfinished    bool // the last request needs the next
}

type inFlight struct {
	request *request
	xid     int32
	sent    time.Duration
}

func (p *pipeline) run() error {
	now := time.Since(p.start)
	// The first window always goes out, so even the shortest run measures something.
	for first := true; ; first = false {
		if err := p.refill(now, first || !p.stop.Load()); err != nil {
			return err
		}
		if p.count == 0 {
			return nil
		}
		var err error
		if now, err = p.receive(); err != nil {
			return err
		}
	}
}

func (p *pipeline) refill(now time.Duration, going bool) error {
	for buffered := 0; p.count < len(p.ring) && (going || p.unfinished); p.count++ {
		r := p.next()
		if r == nil {
			break
		}
		p.ring[p.wrap(p.oldest+p.count)] = p.send(r, now)
		if buffered += len(r.body); buffered >= flushSize {
			if err := p.conn.Flush(); err != nil {
				return err
			}
			buffered = 0
		}
	}
	return p.conn.Flush()
}

func (p *pipeline) send(r *request, at time.Duration) inFlight {
	p.unfinished = r.needsNext
	if r.xid == 0 {
		return inFlight{r, p.conn.Send(r.op, r.body), at}
	}
	p.conn.SendXid(r.xid, r.op, r.body)
	return inFlight{r, r.xid, at}
}

func (f *inFlight) check(reply client.Frame) error {
	if reply.Xid != f.xid {
		return fmt.Errorf("the reply with xid %d is out of order", reply.Xid)
	}
	return f.request.check(reply)
}

// receive waits for a reply, and takes all that came with it.
func (p *pipeline) receive() (now time.Duration, err error) {
	before := p.count
	for p.count == before || p.conn.Ready() {
		reply, err := p.conn.Next()
		if err != nil {
			return 0, err
		}
		if p.count == before {
			now = time.Since(p.start)
		}
		oldest := &p.ring[p.oldest]
		if p.count == 0 {
			return 0, fmt.Errorf("the reply with xid %d answers no request", reply.Xid)
		}
		if err := oldest.check(reply); err != nil {
			return 0, err
		}
		p.latency.add(now - oldest.sent)
		p.oldest, p.count = p.wrap(p.oldest+1), p.count-1
	}
	p.replies.Add(int64(before - p.count))
	return now, nil
}

func (p *pipeline) wrap(i int) int {
	if i >= len(p.ring) {
		return i - len(p.ring)
	}
	return i
}
