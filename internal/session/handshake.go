package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// ElectionWait is how long into an election a handshake waits for its end. That
// spares the client its back-off, and past it the client should try elsewhere.
const ElectionWait = 500 * time.Millisecond

var (
	errWait          = errors.New("an election is running")
	errNotServing    = errors.New("this server is not serving")
	errWrongPassword = errors.New("wrong session password")
)

// handshake takes the first frame. It reports false if the frame must be fed
// again, after Resume or at most ElectionWait.
func (c *Conn) handshake(payload []byte) (taken bool) {
	h := c.hub
	var hello protocol.Handshake
	if err := hello.DecodeRequest(payload); err != nil {
		c.Close(fmt.Errorf("malformed handshake: %w", err))
		return true
	}
	shortest, longest := h.Config.SessionTimeouts()
	timeoutMs := int32(min(max(int64(hello.TimeoutMs), shortest.Milliseconds()), longest.Milliseconds()))

	h.State.RLock()
	defer h.State.RUnlock()
	c.mu.Lock()
	c.timeoutMs, c.sendsReadOnly = timeoutMs, hello.HasReadOnly
	c.mu.Unlock()
	previous, err := h.admit(c, &hello)
	switch {
	case errors.Is(err, errWait):
		return false
	case errors.Is(err, errNotServing): // no fault of the client's, which will try again and again
		c.Close(nil)
		return true
	case err != nil && !errors.Is(err, errWrongPassword):
		c.Close(err)
		return true
	case previous != nil:
		previous.Close(nil)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.Received++
	switch {
	case c.phase == closed:
	case err != nil:
		c.refuseSession(err)
	case c.local:
		c.openSession()
	default:
		request := replica.Request{Session: c.id, Op: replica.OpResume, Body: jute.AppendInt32(nil, timeoutMs)}
		if hello.Session == 0 {
			request.Op = protocol.OpCreateSession
		}
		c.phase, c.batch = opening, append(c.batch, request)
	}
	return true
}

// admit makes c its session's connection, and returns the one that it replaces.
func (h *Hub) admit(c *Conn, hello *protocol.Handshake) (previous *Conn, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, passwords := h.Clock.Elapsed(), h.State.Passwords()
	id, local := hello.Session, h.local.alive(hello.Session, now)
	switch zxid := max(h.State.Tree.Zxid(), h.State.EpochStart); {
	case h.mode == replica.Down && now-h.modeAt < ElectionWait:
		h.waiting = append(h.waiting, c)
		return nil, errWait
	case h.mode == replica.Down:
		return nil, errNotServing
	case h.mode == replica.Leader && !h.Config.LeaderServes:
		return nil, errors.New("the leader serves no clients (leaderServes=no)")
	case h.mode == replica.ReadOnly && (!hello.ReadOnly || id != 0 && !local):
		return nil, errors.New("this server is read-only")
	case hello.LastZxid > zxid:
		return nil, fmt.Errorf("the client has seen zxid %v, and this server only %v", hello.LastZxid, zxid)
	case id == 0:
		id = h.newSessionID(passwords.Keyed())
		local = h.mode == replica.ReadOnly || h.Config.LocalSessions && h.mode != replica.Standalone
	case id&auth.KeyedSessionBit != 0 && passwords.Key == nil:
		// Calling it expired would end a session that another server can check.
		return nil, errors.New("this server has not been given the key to the session's password")
	case !passwords.Accept(id, hello.Password):
		return nil, fmt.Errorf("%w for %s", errWrongPassword, protocol.SessionName(id))
	}
	if local {
		h.local.connect(id)
	}
	c.id, c.local, c.readOnly = id, local, h.mode == replica.ReadOnly
	if previous, h.sessions[id] = h.sessions[id], c; previous != nil {
		previous.replaced = true
	}
	return previous, nil
}

// newSessionID counts up from the clock, under this server's id.
func (h *Hub) newSessionID(keyed bool) int64 {
	for {
		h.lastID++
		id := h.Config.ServerID<<56 | h.lastID&(auth.KeyedSessionBit-1)
		if keyed {
			id |= auth.KeyedSessionBit
		}
		if _, taken := h.State.Tree.Session(id); !taken && id != 0 {
			return id
		}
	}
}

// finishHandshake takes the leader's answer.
func (c *Conn) finishHandshake(code protocol.Code) {
	if _, alive := c.hub.State.Tree.Session(c.id); code != protocol.OK || !alive {
		c.refuseSession(fmt.Errorf("session %s has expired", protocol.SessionName(c.id)))
		return
	}
	c.openSession()
}

func (c *Conn) openSession() {
	c.phase, c.stats.Session, c.stats.TimeoutMs = open, c.id, c.timeoutMs
	c.sendHandshake(protocol.Handshake{
		TimeoutMs: c.timeoutMs, Session: c.id, Password: c.hub.State.Passwords().Issue(c.id), ReadOnly: c.readOnly,
	})
}

// refuseSession tells the client that its session is gone. Some clients test
// the timeout and some the id, so both are zero.
func (c *Conn) refuseSession(cause error) {
	c.sendHandshake(protocol.Handshake{Password: make([]byte, protocol.PasswordSize)})
	c.closeLocked(cause)
}

func (c *Conn) sendHandshake(reply protocol.Handshake) {
	reply.HasReadOnly = c.sendsReadOnly
	c.out = reply.AppendReply(c.out)
	c.stats.Sent++
}
