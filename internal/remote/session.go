package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// What may be in flight at once.
const (
	windowRequests = 384
	windowBytes    = 2 << 20
)

// A Session pipelines requests over one connection, and pings while it is idle.
// It repeats nothing: once the connection is lost, all fails until Reconnect.
// It is for one goroutine at a time.
type Session struct {
	target Target
	addr   string
	conn   *client.Conn
	lost   error

	// A goroutine of its own writes, since a server may stop reading until its
	// replies are read.
	outbox chan request
	writer sync.WaitGroup

	xid          int32
	pending      []request
	pendingBytes int
	onEvent      func(client.Event) error
}

type request struct {
	xid  int32
	op   protocol.Opcode
	body []byte
	// then takes the reply, whose body is valid only during the call.
	then func(client.Frame) error
}

// Connect opens a session. The context bounds only that.
func Connect(ctx context.Context, target Target) (*Session, error) {
	s := &Session{target: target}
	if err := s.connect(ctx, client.NewSession(sessionTimeout)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Session) connect(ctx context.Context, hello protocol.Handshake) error {
	conn, addr, err := s.target.dial(ctx, hello)
	if err != nil {
		return err
	}
	conn.Timeout = s.target.Timeout
	outbox := make(chan request, windowRequests)
	s.conn, s.addr, s.outbox, s.lost, s.pending, s.pendingBytes = conn, addr, outbox, nil, nil, 0
	s.writer.Go(func() { write(conn, outbox) })
	defer s.Bind(ctx)()
	for _, credential := range s.target.Digests {
		if err := s.authenticate(credential); err != nil {
			return s.drop(err)
		}
	}
	return nil
}

func write(conn *client.Conn, outbox <-chan request) {
	patience := min(conn.Timeout, time.Duration(conn.Session.TimeoutMs)*time.Millisecond)
	pings := time.NewTicker(max(patience/3, time.Millisecond))
	defer pings.Stop()
	for {
		select {
		case r, open := <-outbox:
			if !open {
				return
			}
			conn.SendXid(r.xid, r.op, r.body)
		case <-pings.C:
			conn.SendXid(protocol.XidPing, protocol.OpPing, nil)
		}
		if len(outbox) == 0 {
			_ = conn.Flush() // The reader finds out.
		}
	}
}

func (s *Session) authenticate(credential string) error {
	body := jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), credential)
	if err := s.Wait(); err != nil { // The reply to an auth request can overtake others.
		return err
	}
	if err := s.enqueue(request{protocol.XidAuth, protocol.OpAuth, body, client.Frame.Err}); err != nil {
		return err
	}
	return s.Wait()
}

// ID returns the session's id.
func (s *Session) ID() int64 { return s.conn.Session.Session }

// Ping checks the connection. It asks for the root's stat, whose reply, unlike
// that of a ping, cannot be an old one.
func (s *Session) Ping() error {
	op := protocol.Op{Code: protocol.OpExists, Path: []byte("/")}
	return cmp.Or(s.send(op.Code, op.Append(nil), nil), s.Wait())
}

// Bind makes the end of ctx break the connection, until release is called.
func (s *Session) Bind(ctx context.Context) (release func()) {
	conn := s.conn
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	return func() {
		if !stop() {
			_ = s.drop(ctx.Err())
		}
	}
}

// Reconnect resumes the session after a loss. If it has expired, a new one
// takes its place, with another ID.
func (s *Session) Reconnect(ctx context.Context) error {
	_ = s.drop(ErrConnection)
	err := s.connect(ctx, s.conn.Resume())
	if errors.Is(err, protocol.ErrSessionExpired) {
		err = s.connect(ctx, client.NewSession(sessionTimeout))
	}
	return err
}

// Close ends the session. Failing that, it expires.
func (s *Session) Close() {
	if s.send(protocol.OpCloseSession, nil, nil) == nil {
		_ = s.Wait()
	}
	_ = s.drop(errors.New("the session is closed"))
}

func (s *Session) drop(cause error) error {
	if s.lost == nil {
		s.lost = cause
		s.conn.Close()
		close(s.outbox)
		s.writer.Wait()
	}
	return s.lost
}

// send queues a request, taking replies until it fits in the window. An error
// may be that of an earlier request.
func (s *Session) send(op protocol.Opcode, body []byte, then func(client.Frame) error) error {
	s.xid = client.NextXid(s.xid)
	return s.enqueue(request{s.xid, op, body, then})
}

func (s *Session) enqueue(r request) error {
	for s.lost == nil && (len(s.pending) == windowRequests || s.pendingBytes > windowBytes) {
		if err := s.receive(); err != nil {
			return err
		}
	}
	if s.lost == nil {
		s.pending, s.pendingBytes = append(s.pending, r), s.pendingBytes+len(r.body)
		s.outbox <- r
	}
	return s.lost
}

// Wait takes the replies to all that was sent.
func (s *Session) Wait() error {
	for s.lost == nil && len(s.pending) > 0 {
		if err := s.receive(); err != nil {
			return err
		}
	}
	return s.lost
}

// receive handles one frame. After a failure, the replies still due are ignored.
func (s *Session) receive() error {
	frame, err := s.conn.Next()
	switch {
	case err != nil:
		return s.lose(s.target.Cause(err))
	case frame.Xid == protocol.XidPing:
		return nil
	case frame.Xid == protocol.XidEvent:
		event, err := frame.Event()
		if err != nil || s.onEvent == nil {
			return err
		}
		return s.onEvent(event)
	case len(s.pending) == 0 || frame.Xid != s.pending[0].xid:
		return s.lose(fmt.Sprintf("it sent a reply to xid %d out of turn", frame.Xid))
	}
	r := s.pending[0]
	s.pending[0] = request{}
	s.pending, s.pendingBytes = s.pending[1:], s.pendingBytes-len(r.body)
	if r.then != nil {
		err = r.then(frame)
	}
	for i := 0; err != nil && i < len(s.pending); i++ {
		s.pending[i].then = nil
	}
	return err
}

func (s *Session) lose(cause string) error {
	if slices.ContainsFunc(s.pending, func(r request) bool { return len(r.body) > protocol.DefaultMaxFrame-8 }) {
		cause += ", perhaps because a request was over its jute.maxbuffer"
	} else if slices.ContainsFunc(s.pending, func(r request) bool { return r.op.IsWrite() }) {
		cause += "; the last write may or may not have been made"
	}
	return s.drop(fmt.Errorf("%w to %s any more (%s)", ErrConnection, s.addr, cause))
}
