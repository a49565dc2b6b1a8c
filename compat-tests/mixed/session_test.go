//go:build interop

package mixed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A session is a client on one member. An unexpected answer ends the test.
type session struct {
	*client.Conn
	c  *cluster
	on *launch.Member
}

func (c *cluster) connect(m *launch.Member) *session {
	c.t.Helper()
	return c.handshake(m, client.NewSession(longSession))
}

func (c *cluster) connectSuper(m *launch.Member) *session {
	c.t.Helper()
	s := c.connect(m)
	s.authenticate(superUser)
	return s
}

// handshake waits for a member that is behind the client, and so turns it away.
func (c *cluster) handshake(m *launch.Member, hello protocol.Handshake) *session {
	c.t.Helper()
	conn, err := c.dial(m, hello)
	if err != nil {
		c.t.Fatalf("%v: %v", m, err)
	}
	c.t.Cleanup(func() { conn.Close() })
	return &session{conn, c, m}
}

func (c *cluster) dial(m *launch.Member, hello protocol.Handshake) (conn *client.Conn, verdict error) {
	c.t.Helper()
	c.eventually(func() error {
		conn, verdict = dial(c.t.Context(), m.Addr, hello, patience)
		if errors.Is(verdict, protocol.ErrSessionExpired) {
			return nil
		}
		return verdict
	})
	return conn, verdict
}

func dial(ctx context.Context, addr string, hello protocol.Handshake, limit time.Duration) (*client.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := client.Dial(ctx, addr, hello)
	if err == nil {
		conn.Timeout = patience
	}
	return conn, err
}

func (c *cluster) wantExpired(m *launch.Member, hello protocol.Handshake) {
	c.t.Helper()
	if conn, err := c.dial(m, hello); err == nil {
		conn.Close()
		c.t.Fatalf("%v resumed session %s", m, protocol.SessionName(hello.Session))
	}
}

func (s *session) moveTo(m *launch.Member) *session {
	s.c.t.Helper()
	s.Close()
	return s.c.handshake(m, s.Resume())
}

func (s *session) end() {
	s.c.t.Helper()
	s.call(protocol.OK, protocol.OpCloseSession, nil)
	s.Close()
}

func (s *session) authenticate(credentials string) {
	s.c.t.Helper()
	s.SendXid(protocol.XidAuth, protocol.OpAuth, protocol.Identity{Scheme: "digest", ID: credentials}.Append(jute.AppendInt32(nil, 0)))
	s.c.must(s.Flush())
	reply, err := s.Next()
	s.c.must(cmp.Or(err, reply.Err()))
}

func (s *session) call(want protocol.Code, op protocol.Opcode, body []byte) *jute.Decoder {
	s.c.t.Helper()
	reply, err := s.Call(op, body)
	if err != nil || reply.Code != want {
		s.c.t.Fatalf("%v: opcode %d %.80q: got %v, want %v", s.on, op, body, cmp.Or[error](err, reply.Code), want)
	}
	d := jute.NewDecoder(reply.Body)
	return &d
}

func (s *session) want(code protocol.Code, op protocol.Op) *jute.Decoder {
	s.c.t.Helper()
	return s.call(code, op.Code, op.Append(nil))
}

func (s *session) do(op protocol.Op) *jute.Decoder {
	s.c.t.Helper()
	return s.want(protocol.OK, op)
}

// sync waits for every write that has been acknowledged anywhere.
func (s *session) sync() {
	s.c.t.Helper()
	s.do(on(protocol.OpSync, "/"))
	// An Apache leader answers its own clients' syncs ahead of its queued commits.
	if s.on.Program == s.c.apache && s.c.leader() == s.on {
		s.want(protocol.ErrNoNode, set("/missing", ""))
	}
}

// pipeline sends requests many at a time, and returns their replies.
func (s *session) pipeline(ops []protocol.Op) (replies []client.Frame) {
	s.c.t.Helper()
	for window := range slices.Chunk(ops, 100) {
		var xids []int32
		for _, op := range window {
			xids = append(xids, s.Send(op.Code, op.Append(nil)))
		}
		s.c.must(s.Flush())
		for _, xid := range xids {
			reply, err := s.Next()
			if err != nil || reply.Xid != xid {
				s.c.t.Fatalf("%v: waiting for xid %d, got xid %d and error %v", s.on, xid, reply.Xid, err)
			}
			reply.Body = slices.Clone(reply.Body)
			replies = append(replies, reply)
		}
	}
	return replies
}

// doAll is pipeline for requests that must all succeed.
func (s *session) doAll(ops []protocol.Op) []client.Frame {
	s.c.t.Helper()
	replies := s.pipeline(ops)
	for i, reply := range replies {
		if reply.Code != protocol.OK {
			s.c.t.Fatalf("%v: opcode %d on %.80s: %v", s.on, ops[i].Code, ops[i].Path, reply.Code)
		}
	}
	return replies
}

// gone is a check for eventually.
func (s *session) gone(path string) error {
	reply, err := s.Do(on(protocol.OpExists, path))
	s.c.must(err)
	if reply.Code != protocol.ErrNoNode {
		return fmt.Errorf("%v still has %s", s.on, path)
	}
	return nil
}

func on(code protocol.Opcode, path string) protocol.Op {
	return protocol.Op{Code: code, Path: []byte(path), Version: protocol.AnyVersion, TTL: -1}
}

func create(path string, mode protocol.CreateMode) protocol.Op {
	op := on(protocol.OpCreate, path)
	op.Mode, op.ACL = mode, protocol.AppendACL(nil, protocol.OpenACL())
	return op
}

func set(path, data string) protocol.Op {
	op := on(protocol.OpSetData, path)
	op.Data = []byte(data)
	return op
}

func as(code protocol.Opcode, op protocol.Op) protocol.Op {
	op.Code = code
	return op
}

func atVersion(version int32, op protocol.Op) protocol.Op {
	op.Version = version
	return op
}
