package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// answering serves one connection with fixed bytes, in pieces of random size.
func answering(t *testing.T, answer []byte) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	t.Cleanup(func() { listener.Close(); <-done })
	go func() {
		defer close(done)
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		defer socket.Close()
		random := rand.New(rand.NewPCG(1, 2))
		for len(answer) > 0 {
			n := min(1+random.IntN(1<<random.IntN(17)), len(answer))
			_, _ = socket.Write(answer[:n])
			answer = answer[n:]
		}
		_, _ = io.Copy(io.Discard, socket)
	}()
	return listener.Addr().String()
}

func welcome(session int64) []byte {
	return (&protocol.Handshake{TimeoutMs: 4000, Session: session, Password: []byte("0123456789abcdef")}).AppendReply(nil)
}

func appendReply(b []byte, xid int32, zxid protocol.Zxid, body []byte) []byte {
	b, mark := protocol.ReplyHeader{Xid: xid, Zxid: zxid}.Begin(b)
	return jute.EndBuffer(append(b, body...), mark)
}

func dial(t *testing.T, answer []byte) *Conn {
	conn, err := Dial(t.Context(), answering(t, answer), NewSession(time.Second))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestFramesSurviveAnySplit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	stream := welcome(7)
	var bodies [][]byte
	for i := range 300 {
		bodies = append(bodies, bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(19))))
		stream = appendReply(stream, int32(i+1), protocol.Zxid(i), bodies[i])
	}
	conn := dial(t, stream)
	for i, body := range bodies {
		frame, err := conn.Next()
		if err != nil || frame.Xid != int32(i+1) || !bytes.Equal(frame.Body, body) {
			t.Fatalf("frame %d: xid %d, %d bytes, %v", i, frame.Xid, len(frame.Body), err)
		}
	}
	if hello := conn.Resume(); hello.Session != 7 || hello.LastZxid != 299 || string(hello.Password) != "0123456789abcdef" {
		t.Errorf("resumes with %+v", hello)
	}
}

func TestCallKeepsEventsAndChecksXid(t *testing.T) {
	stream := protocol.AppendEvent(welcome(7), 9, protocol.EventDeleted, []byte("/a"))
	conn := dial(t, appendReply(appendReply(stream, 1, 5, []byte("body")), 3, 5, nil))
	if reply, err := conn.Call(protocol.OpSync, nil); err != nil || string(reply.Body) != "body" {
		t.Fatal(reply, err)
	}
	if events := conn.TakeEvents(); len(events) != 1 || events[0] != (Event{9, protocol.EventDeleted, "/a"}) {
		t.Errorf("events: %v", events)
	}
	if zxid := conn.Resume().LastZxid; zxid != 5 {
		t.Errorf("the last zxid is %v, not the reply's", zxid)
	}
	if _, err := conn.Call(protocol.OpSync, nil); err == nil || !strings.Contains(err.Error(), "xid 3") {
		t.Errorf("a wrong xid gave %v", err)
	}
}

func TestDialFailures(t *testing.T) {
	hello := NewSession(time.Second)
	if _, err := Dial(t.Context(), answering(t, welcome(0)), hello); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("a rejected session gave %v", err)
	}
	_, err := Dial(t.Context(), answering(t, []byte("HTTP/1.1 400 Bad Request\r\n")), hello)
	if err == nil || !strings.Contains(err.Error(), "not a ZooKeeper frame") {
		t.Errorf("another protocol gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Dial(ctx, answering(t, nil), hello); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a silent server gave %v", err)
	}
}

func FuzzNext(f *testing.F) {
	f.Add(appendReply(protocol.AppendEvent(nil, 1, protocol.EventCreated, []byte("/a")), 1, 1, []byte("body")))
	f.Add([]byte{0x0f, 0xff, 0xff, 0xff, 0})
	f.Fuzz(func(t *testing.T, stream []byte) {
		near, far := net.Pipe()
		defer near.Close()
		go func() { _, _ = far.Write(stream); far.Close() }()
		conn := &Conn{socket: near, Timeout: defaultTimeout}
		var again []byte
		for frame, err := conn.Next(); err == nil; frame, err = conn.Next() {
			b, mark := frame.Begin(again)
			again = jute.EndBuffer(append(b, frame.Body...), mark)
		}
		if !bytes.HasPrefix(stream, again) || cap(conn.in) > 4*(len(stream)+fullReadSize) {
			t.Errorf("read %x into a buffer of %d bytes", again, cap(conn.in))
		}
	})
}
