package session

import (
	"maps"
	"math"
	"time"
)

const connected = time.Duration(math.MaxInt64)

// localSessions are known to this server only. They own nothing, so one need
// only be remembered for as long as its client may come back.
type localSessions struct {
	deadlines map[int64]time.Duration
	sweepAt   int // the size at which to drop the expired
}

func (l *localSessions) connect(id int64) {
	if l.deadlines == nil {
		l.deadlines = map[int64]time.Duration{}
	}
	l.deadlines[id] = connected
}

func (l *localSessions) alive(id int64, now time.Duration) bool { return l.deadlines[id] > now }

func (l *localSessions) remove(id int64) { delete(l.deadlines, id) }

func (l *localSessions) disconnect(id int64, now, timeout time.Duration) {
	if _, ok := l.deadlines[id]; !ok {
		return
	}
	l.deadlines[id] = now + timeout
	if len(l.deadlines) > l.sweepAt {
		maps.DeleteFunc(l.deadlines, func(_ int64, deadline time.Duration) bool { return deadline <= now })
		l.sweepAt = 2 * len(l.deadlines)
	}
}

// forgetLocal records that a local session has ended or become global.
func (h *Hub) forgetLocal(id int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.local.remove(id)
}
