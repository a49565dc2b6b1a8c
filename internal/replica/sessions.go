package replica

import (
	"slices"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// sessionTable is the leader's view of the sessions, proposed ones included.
// Only a leader expires a session, and a new one gives each a full timeout.
type sessionTable struct {
	sessions  map[int64]*trackedSession
	tick      time.Duration
	nextCheck time.Duration
	// deaf is set if the server has stopped reading its peers since the last check.
	deaf bool
}

type trackedSession struct {
	deadline time.Duration
	// owner is the link through which the session is connected, or nil for the
	// leader itself. Until claimed, the first to write or resume takes it.
	owner   quorum.Link
	claimed bool
	closing bool
}

func (t *sessionTable) open(id int64, timeoutMs int32, now time.Duration) *trackedSession {
	if t.sessions[id] == nil {
		t.sessions[id] = &trackedSession{}
	}
	t.touch(id, timeoutMs, now)
	return t.sessions[id]
}

func (t *sessionTable) touch(id int64, timeoutMs int32, now time.Duration) {
	if s := t.sessions[id]; s != nil {
		s.deadline = now + time.Duration(timeoutMs)*time.Millisecond
	}
}

func (t *sessionTable) resume(id int64, timeoutMs int32, owner quorum.Link, now time.Duration) protocol.Code {
	s := t.sessions[id]
	if s == nil || s.closing {
		return protocol.ErrSessionExpired
	}
	s.owner, s.claimed = owner, true
	t.touch(id, timeoutMs, now)
	return protocol.OK
}

// check says whether a session may write through a link.
func (t *sessionTable) check(id int64, from quorum.Link) (code protocol.Code, known bool) {
	s := t.sessions[id]
	switch {
	case s == nil || s.closing:
		return protocol.ErrSessionExpired, s != nil
	case s.claimed && s.owner != from:
		return protocol.ErrSessionMoved, true
	}
	s.owner, s.claimed = from, true
	return protocol.OK, true
}

// expireSessions closes, at each tick, the sessions whose time ran out before it.
func (c *Core) expireSessions() {
	t, now := &c.lead.sessionTable, c.Clock.Elapsed()
	c.Clients.Touched(func(id int64, timeoutMs int32) { t.touch(id, timeoutMs, now) })
	t.deaf = t.deaf || c.DiskLoad() > fullDiskLoad
	if now < t.nextCheck {
		return
	}
	// If this server itself was stalled, the heartbeats are still in its sockets.
	stalled := now-t.nextCheck > t.tick || t.deaf
	t.nextCheck, t.deaf = now+t.tick, false
	if stalled {
		return
	}
	var expired []int64
	for id, s := range t.sessions {
		if s.deadline >= now {
			continue
		}
		if !s.closing {
			expired = append(expired, id)
		} else if _, alive := c.State.Tree.Session(id); !alive {
			delete(t.sessions, id)
		}
	}
	slices.Sort(expired)
	for _, id := range expired {
		if !c.draining() {
			c.Log.Info().Str("session", protocol.SessionName(id)).Msg("session expired")
			c.order(nil, 0, c.Clock.UnixMilli(), &Request{Session: id, Op: protocol.OpCloseSession})
		}
	}
}

func (c *Core) checkSession(from quorum.Link, r *datatree.Request) {
	switch r.Type {
	case protocol.OpCreateSession:
		d := jute.NewDecoder(r.Body)
		if timeoutMs := d.Int32(); d.Err() == nil {
			s := c.lead.open(r.Session, timeoutMs, c.Clock.Elapsed())
			s.owner, s.claimed, s.closing = from, true, false
		}
	case protocol.OpCloseSession:
		if s := c.lead.sessions[r.Session]; s != nil {
			s.closing = true
		}
	default:
		code, known := c.lead.check(r.Session, from)
		r.EphemeralCode = code
		if known || !c.Config.LocalSessions {
			r.SessionCode = code
		}
	}
}
