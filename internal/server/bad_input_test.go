package server_test

import (
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func frame(op protocol.Opcode, body ...[]byte) []byte {
	b, mark := protocol.BeginRequest(nil, 1, op)
	return jute.EndBuffer(append(b, slices.Concat(body...)...), mark)
}

func number(n int32) []byte { return jute.AppendInt32(nil, n) }

func text(s string) []byte { return jute.AppendString(nil, s) }

func TestBadFrames(t *testing.T) {
	const huge, malformed = 1<<31 - 1, "malformed request body"
	for name, test := range map[string]struct {
		frame  []byte
		code   protocol.Code // OK for no reply
		closes bool
		cause  string
	}{
		"one byte too long": {number(protocol.DefaultMaxFrame + 1), protocol.OK, true, "1048576 bytes is over jute.maxbuffer"},
		"negative length":   {number(-1), protocol.OK, true, "-1 bytes is too short"},
		"empty frame":       {number(0), protocol.OK, true, "0 bytes is too short"},
		"half a header":     {text("xid!"), protocol.OK, true, "4 bytes is too short"},
		"unknown opcode":    {frame(999), protocol.ErrUnimplemented, true, "unknown opcode 999"},
		"check alone":       {frame(protocol.OpCheck, text("/"), number(-1)), protocol.ErrUnimplemented, true, "unknown opcode 13"},
		"short auth":        {frame(protocol.OpAuth, number(0)), protocol.OK, true, "malformed auth request"},
		"unknown scheme":    {frame(protocol.OpAuth, number(0), text("a\nWRN b"), text("")), protocol.ErrAuthFailed, true, "unknown authentication scheme"},
		"short read":        {frame(protocol.OpGetData, text("/")), protocol.ErrMarshalling, false, malformed},
		"huge path length":  {frame(protocol.OpExists, number(huge)), protocol.ErrMarshalling, false, malformed},
		"huge ACL count":    {frame(protocol.OpCreate, text("/a"), text(""), number(huge)), protocol.ErrMarshalling, false, malformed},
		"huge watch count":  {frame(protocol.OpSetWatches, number(0), number(0), number(huge)), protocol.ErrMarshalling, false, malformed},
		"endless multi":     {frame(protocol.OpMulti, protocol.AppendMultiHeader(nil, protocol.OpCheck, -1)), protocol.ErrMarshalling, false, malformed},
		"bad watch mode":    {frame(protocol.OpAddWatch, text("/"), number(2)), protocol.ErrMarshalling, false, malformed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			bystander, conn := s.open(), s.open()
			do(t, conn, create("/mine", protocol.Ephemeral))
			// The second copy must not bring a second log line.
			conn.SendRaw(slices.Repeat(test.frame, 2))
			check(t, conn.Flush())
			if test.code != protocol.OK {
				if reply := next(t, conn); reply.Code != test.code {
					t.Errorf("got code %d, want %d", reply.Code, test.code)
				}
			}
			if test.closes {
				wantClosed(t, conn)
				conn = s.dial(conn.Resume())
			} else {
				next(t, conn)
			}
			do(t, conn, set("/mine", nil))
			do(t, bystander, set("/mine", nil))
			s.wantWarning(test.cause)
		})
	}
}

func TestTheLargestFrameIsTaken(t *testing.T) {
	conn := newServer(t).open()
	op := set("/", []byte{})
	op.Data = make([]byte, protocol.DefaultMaxFrame-8-len(op.Append(nil)))
	do(t, conn, op)
	if data, _ := dataAndStat(do(t, conn, get("/"))); len(data) != len(op.Data) {
		t.Errorf("read back %d bytes, want %d", len(data), len(op.Data))
	}
}

func (s *testServer) dialRaw() *net.TCPConn {
	s.t.Helper()
	socket, err := net.Dial("tcp", s.Addr)
	check(s.t, err)
	s.t.Cleanup(func() { socket.Close() })
	check(s.t, socket.SetDeadline(time.Now().Add(time.Minute)))
	return socket.(*net.TCPConn)
}

func TestBadOpenings(t *testing.T) {
	ahead := client.NewSession(time.Minute)
	ahead.LastZxid = 1 << 40
	for name, test := range map[string]struct {
		opening []byte
		cause   string
	}{
		"HTTP":                 {[]byte("GET "), "over jute.maxbuffer"},
		"an unknown word":      {[]byte("what"), "four-letter word"},
		"a short handshake":    {text("ten bytes."), "malformed handshake"},
		"a client from beyond": {ahead.AppendRequest(nil), "the client has seen zxid 0x10000000000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			bystander, socket := s.open(), s.dialRaw()
			_, err := socket.Write(test.opening)
			check(t, err)
			if answer, err := io.ReadAll(socket); len(answer) > 0 || err != nil {
				t.Errorf("got %q, %v, want a close with no reply", answer, err)
			}
			do(t, bystander, get("/"))
			s.wantWarning(test.cause)
		})
	}
}
