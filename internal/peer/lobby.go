package peer

import (
	"net"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// maxUnproved connections may wait at one port.
const maxUnproved = 256

// A lobby holds a port's connections until they have proved themselves. When it
// is full the oldest goes, so that idle callers cannot keep a member out.
type lobby struct {
	log zerolog.Logger

	mu      sync.Mutex
	waiting []net.Conn
}

func newLobby(log zerolog.Logger) *lobby {
	return &lobby{log: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Second})}
}

// enter returns the function to call when the proof is over.
func (l *lobby) enter(conn net.Conn) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == maxUnproved {
		l.log.Warn().Stringer("remote", l.waiting[0].RemoteAddr()).Msg("too many unproved connections to a peer port; closing the oldest")
		l.waiting[0].Close()
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, conn)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(other net.Conn) bool { return other == conn })
	}
}
