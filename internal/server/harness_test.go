package server_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

// A testServer is a real server whose log the test can read.
type testServer struct {
	*zktest.Server
	t *testing.T

	mu  sync.Mutex
	log strings.Builder
}

func newServer(t *testing.T, settings ...string) *testServer {
	s := &testServer{t: t}
	s.Server = zktest.NewServer(t, zktest.WithConfig(settings...), zktest.WithLog(s))
	return s
}

func (s *testServer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *testServer) warnings() (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.Lines(s.log.String()) {
		if strings.Contains(line, "WRN") || strings.Contains(line, "ERR") {
			lines = append(lines, line)
		}
	}
	return lines
}

// wantWarning stops the server, so that its log is complete.
func (s *testServer) wantWarning(cause string) {
	s.t.Helper()
	eventually(s.t, "a warning", func() bool { return len(s.warnings()) > 0 })
	check(s.t, s.Stop())
	if lines := s.warnings(); len(lines) != 1 || !strings.Contains(lines[0], cause) {
		s.t.Errorf("the warnings are %q, want one about %q", lines, cause)
	}
}

func (s *testServer) dial(hello protocol.Handshake) *client.Conn {
	s.t.Helper()
	conn, err := client.Dial(s.t.Context(), s.Addr, hello)
	check(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func (s *testServer) open() *client.Conn { return s.dial(client.NewSession(time.Minute)) }

func (s *testServer) word(word string) string {
	s.t.Helper()
	answer, err := client.FourLetterWordTimeout(s.Addr, word, time.Minute)
	check(s.t, err)
	return answer
}

func (s *testServer) srvr(field string) (value int) {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.word("srvr"), "\n"+field+": ")
	_, err := fmt.Sscan(rest, &value)
	check(s.t, err)
	return value
}

func check(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func do(t *testing.T, conn *client.Conn, op protocol.Op) client.Frame {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, errors.Join(err, reply.Err()))
	return reply
}

func send(conn *client.Conn, op protocol.Op) { conn.Send(op.Code, op.Append(nil)) }

func next(t *testing.T, conn *client.Conn) client.Frame {
	t.Helper()
	frame, err := conn.Next()
	check(t, err)
	return frame
}

func wantClosed(t *testing.T, conn *client.Conn) {
	t.Helper()
	if frame, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %+v, %v, want a closed connection", frame.ReplyHeader, err)
	}
}

func create(path string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: protocol.AppendACL(nil, protocol.OpenACL()), Mode: mode}
}

func set(path string, data []byte) protocol.Op {
	return protocol.Op{Code: protocol.OpSetData, Path: []byte(path), Data: data, Version: protocol.AnyVersion}
}

func get(path string) protocol.Op { return protocol.Op{Code: protocol.OpGetData, Path: []byte(path)} }

func dataAndStat(reply client.Frame) ([]byte, protocol.Stat) {
	d := jute.NewDecoder(reply.Body)
	return d.Buffer(), protocol.DecodeStat(&d)
}
