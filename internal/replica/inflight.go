package replica

import (
	"time"

	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// requestOverhead is what a request in flight costs beyond its body.
const requestOverhead = 128

// inFlight holds this server's unanswered requests. Every leader answers a
// link's requests in order, so only the oldest can be next.
type inFlight struct {
	requests fifo.Queue[waiting]
	bytes    int
	// verdicts are the revalidations that the leader has not answered.
	verdicts fifo.Queue[*verdict]

	// Clients' xids repeat, so requests get numbers of this server's own: negative,
	// unlike the xids that Apache forwards, and with this server's id in them.
	tag, counter uint32

	answered, answeredBefore uint64
	progressAt               time.Duration
}

type waiting struct {
	origin  Origin      // of a client's request
	relay   quorum.Link // of an observer's sync
	verdict *verdict    // of a resume
	session int64
	cxid    int32
	size    int32
	isSync  bool
}

// A verdict says whether a session may be resumed.
type verdict struct {
	code  protocol.Code
	relay quorum.Link // set if an observer asked
}

func (f *inFlight) start(serverID int64, seed uint32) {
	f.tag, f.counter = 1<<31|uint32(serverID)<<24, seed
}

func (f *inFlight) nextCxid() int32 {
	f.counter++
	return int32(f.tag | f.counter&(1<<24-1))
}

func (f *inFlight) add(w waiting, bodySize int) {
	w.size = int32(bodySize + requestOverhead)
	f.bytes += int(w.size)
	f.requests.Push(w)
}

func (f *inFlight) pop() waiting {
	w := f.requests.Pop()
	f.bytes -= int(w.size)
	f.answered++
	return w
}

// takeWrite returns who waits for a transaction, if anyone here does.
func (f *inFlight) takeWrite(session int64, cxid int32) Origin {
	if f.requests.Len() == 0 {
		return nil
	}
	if oldest := f.requests.Front(); oldest.isSync || oldest.cxid != cxid || oldest.session != session {
		return nil
	}
	return f.pop().origin
}

func (f *inFlight) takeSync() (waiting, bool) {
	if f.requests.Len() == 0 || !f.requests.Front().isSync {
		return waiting{}, false
	}
	return f.pop(), true
}

func (f *inFlight) clear() { *f = inFlight{tag: f.tag, counter: f.counter, progressAt: f.progressAt} }

// stalled reports whether the oldest request has waited for longer than limit.
func (f *inFlight) stalled(now, limit time.Duration) bool {
	if f.requests.Len() == 0 || f.answered != f.answeredBefore {
		f.answeredBefore, f.progressAt = f.answered, now
	}
	return now-f.progressAt > limit
}
