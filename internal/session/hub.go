// Package session speaks the client protocol: the handshake, the order of a
// session's requests, reads, watches and replies. It does no I/O, so a
// simulator can run it; package server puts it on sockets.
//
// Locks are taken in this order: the replica's or the turn for large replies, the state's, one connection's,
// the watch table's. The hub's own lock is never held with a connection's.
package session

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/internal/watch"
	"github.com/gozk/gozk/protocol"
)

// Options are what a hub is built from.
type Options struct {
	Config *config.Config
	State  *replica.State
	Clock  replica.Clock
	Log    zerolog.Logger
	// SASL is nil unless clients can authenticate by it.
	SASL      sasl.Server
	SASLNames sasl.Names
}

// A Hub holds what a server's connections share. It implements
// [replica.Clients], and outlives every change of role.
type Hub struct {
	Options
	watches watch.Table[*Conn]
	buffers *bufpool.Pool
	// queued counts the bytes that wait for all clients together.
	queued atomic.Int64

	sampler atomic.Pointer[sampler]
	// largeTurn is taken before the state's lock.
	largeTurn sync.Mutex

	// Only the replica's calls use these.
	dirty         []*Conn
	fired         []*Conn
	appliedAt     time.Duration
	rollback      auth.Rollback
	rollbackMoved bool
	deletions     deletions

	mu       sync.Mutex
	mode     replica.Mode
	modeAt   time.Duration
	waiting  []*Conn // for an election to end
	sessions map[int64]*Conn
	local    localSessions
	touched  []*Conn
	lastID   int64
}

// NewHub returns a hub that is not serving.
func NewHub(options Options) *Hub {
	return &Hub{
		Options: options, modeAt: options.Clock.Elapsed(), sessions: map[int64]*Conn{},
		lastID: options.Clock.UnixMilli() << 16, buffers: new(bufpool.Pool),
	}
}

// WatchCount returns how many watches are set.
func (h *Hub) WatchCount() int { return h.watches.Count() }

// SetMode closes every session's connection, and lets waiting handshakes go on.
func (h *Hub) SetMode(mode replica.Mode) {
	h.mu.Lock()
	h.mode, h.modeAt, h.local = mode, h.Clock.Elapsed(), localSessions{}
	waiting := h.waiting
	h.waiting = nil
	h.mu.Unlock()
	if mode == replica.Down {
		h.closeAll()
	} else {
		h.rollback = h.State.Passwords().Rollback
		if h.rollback != auth.NoRollback {
			h.Log.Warn().Msg("a rollback to Apache is announced, so session passwords can be guessed; see 'gozk rollback --cancel'")
		}
	}
	for _, c := range waiting {
		c.transport.Resume()
	}
}

func (h *Hub) closeAll() {
	h.mu.Lock()
	conns := slices.SortedFunc(maps.Values(h.sessions), func(a, b *Conn) int { return cmp.Compare(a.id, b.id) })
	h.mu.Unlock()
	for _, c := range conns {
		c.Close(nil)
	}
}

// Changed sends the events of one change.
func (h *Hub) Changed(zxid protocol.Zxid, event protocol.EventType, path []byte, acl []protocol.ACL) {
	h.rollbackMoved = h.rollbackMoved || string(path) == auth.RollbackPath
	if h.Config.Audit {
		h.deletions.note(zxid, event, path)
	}
	h.fired = h.watches.Fire(h.fired[:0], event, path)
	for _, c := range h.fired {
		c.notify(zxid, event, path, acl)
		h.markDirty(c)
	}
	clear(h.fired)
}

// SessionClosed ends a session's connection, after what is queued for it.
func (h *Hub) SessionClosed(session int64) {
	h.auditEphemerals(session)
	h.mu.Lock()
	c := h.sessions[session]
	h.local.remove(session)
	h.mu.Unlock()
	if c != nil {
		c.sessionClosed()
		h.markDirty(c)
	}
}

func (h *Hub) markDirty(c *Conn) {
	if !c.dirty {
		c.dirty = true
		h.dirty = append(h.dirty, c)
	}
}

// now reads the clock once for each run of completions.
func (h *Hub) now() time.Duration {
	if h.appliedAt == 0 {
		h.appliedAt = h.Clock.Elapsed()
	}
	return h.appliedAt
}

// Flush sends what a run of transactions has queued.
func (h *Hub) Flush() {
	const crowd = 256
	for _, c := range h.dirty {
		inTurn := len(h.dirty) > crowd && !c.answered
		c.dirty, c.answered = false, false
		c.flush(inTurn)
	}
	clear(h.dirty)
	h.dirty, h.appliedAt = h.dirty[:0], 0
	if h.rollbackMoved {
		h.rollbackMoved = false
		// Clients adopt the password of each handshake.
		if rollback := h.State.Passwords().Rollback; rollback != h.rollback {
			if h.rollback = rollback; rollback != auth.NoRollback {
				h.Log.Info().Msg("reconnecting every client to change its session password")
				h.closeAll()
			}
		}
	}
}

// touch notes that a connection's session is alive.
func (h *Hub) touch(c *Conn) {
	if !c.touched.Load() && !c.touched.Swap(true) {
		h.mu.Lock()
		h.touched = append(h.touched, c)
		h.mu.Unlock()
	}
}

// Touched lists the active sessions. One that the server itself is holding
// back counts as active, since its heartbeats cannot be read.
func (h *Hub) Touched(report func(session int64, timeoutMs int32)) {
	h.mu.Lock()
	touched := slices.DeleteFunc(h.touched, func(c *Conn) bool { return c.replaced })
	h.touched = nil
	h.mu.Unlock()
	for _, c := range touched {
		c.touched.Store(false)
		if c.waitsForServer() {
			h.touch(c)
		}
		report(c.id, c.timeoutMs)
	}
}

// Release forgets a connection whose socket is gone. Its session lives on.
func (h *Hub) Release(c *Conn) {
	c.abandon()
	h.watches.Forget(&c.watcher)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions[c.id] == c {
		delete(h.sessions, c.id)
		h.local.disconnect(c.id, h.Clock.Elapsed(), time.Duration(c.timeoutMs)*time.Millisecond)
	}
}
