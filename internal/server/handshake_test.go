package server_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestHandshakeVariants(t *testing.T) {
	s := newServer(t, "minSessionTimeout=20000", "maxSessionTimeout=40000")
	for name, test := range map[string]struct {
		hello     protocol.Handshake
		timeoutMs int32
	}{
		"no read-only byte":  {protocol.Handshake{TimeoutMs: 30000}, 30000},
		"read-only allowed":  {protocol.Handshake{TimeoutMs: 30000, HasReadOnly: true, ReadOnly: true}, 30000},
		"a negative timeout": {protocol.Handshake{TimeoutMs: -1, HasReadOnly: true}, 20000},
		"a long timeout":     {protocol.Handshake{TimeoutMs: 1<<31 - 1, Password: []byte("ignored")}, 40000},
	} {
		got := s.dial(test.hello).Session
		if got.TimeoutMs != test.timeoutMs || got.HasReadOnly != test.hello.HasReadOnly || got.ReadOnly || len(got.Password) != 16 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRequestsMayFollowTheHandshakeInAnyPieces(t *testing.T) {
	s := newServer(t)
	hello, write, read := client.NewSession(time.Minute), set("/", []byte("x")), get("/")
	all := slices.Concat(hello.AppendRequest(nil), frame(protocol.OpAuth, number(0), text("digest"), text("a:b")),
		frame(write.Code, write.Append(nil)), frame(read.Code, read.Append(nil)), frame(protocol.OpCloseSession))
	for _, size := range []int{1, 4, 13, len(all)} {
		socket := s.dialRaw()
		for piece := range slices.Chunk(all, size) {
			_, err := socket.Write(piece)
			check(t, err)
		}
		out, err := io.ReadAll(socket)
		check(t, err)
		var sizes []int
		for d := jute.NewDecoder(out); len(d.Rest()) > 0; {
			sizes = append(sizes, len(d.Buffer()))
		}
		if want := []int{37, 16, 16 + 68, 16 + 5 + 68, 16}; !slices.Equal(sizes, want) {
			t.Errorf("in pieces of %d, the replies have %v bytes, want %v", size, sizes, want)
		}
	}
}

func TestResume(t *testing.T) {
	s := newServer(t)
	first := s.open()
	do(t, first, create("/mine", protocol.Ephemeral))
	refused := func(hello protocol.Handshake) {
		t.Helper()
		socket := s.dialRaw()
		_, err := socket.Write(hello.AppendRequest(nil))
		check(t, err)
		want := protocol.Handshake{Password: make([]byte, 16), HasReadOnly: true}
		if got, err := io.ReadAll(socket); err != nil || !bytes.Equal(got, want.AppendReply(nil)) {
			t.Fatalf("got %x, %v, want zeros and a close", got, err)
		}
	}

	for _, password := range [][]byte{nil, make([]byte, 16), auth.ApachePassword(first.Session.Session)} {
		wrong := first.Resume()
		wrong.Password = password
		refused(wrong)
		do(t, first, get("/mine")) // the rightful connection stays
	}

	hello := first.Resume()
	hello.TimeoutMs = 50000
	second := s.dial(hello)
	wantClosed(t, first)
	if _, stat := dataAndStat(do(t, second, get("/mine"))); stat.EphemeralOwner != hello.Session || second.Session.TimeoutMs != 50000 {
		t.Errorf("resumed as %+v, and the ephemeral belongs to %#x", second.Session, stat.EphemeralOwner)
	}

	check(t, second.CloseSession())
	refused(hello)
}

func TestASilentSessionExpires(t *testing.T) {
	s := newServer(t, "tickTime=20")
	watcher, owner := s.open(), s.open()
	do(t, watcher, protocol.Op{Code: protocol.OpAddWatch, Path: []byte("/mine")})
	do(t, owner, create("/mine", protocol.Ephemeral))
	// The timeout gets short only now, so that the steps above do not race with it.
	hello := owner.Resume()
	hello.TimeoutMs = 1000
	silent := s.dial(hello)
	for _, want := range []protocol.EventType{protocol.EventCreated, protocol.EventDeleted} {
		if event, _ := next(t, watcher).Event(); event.Type != want {
			t.Fatalf("got %+v, want type %d", event, want)
		}
	}
	wantClosed(t, silent)
	if _, err := client.Dial(t.Context(), s.Addr, silent.Resume()); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("resuming gave %v", err)
	}
}

func TestConnectionLimits(t *testing.T) {
	for _, limit := range []string{"maxClientCnxns=2", "maxCnxns=2"} {
		t.Run(limit, func(t *testing.T) {
			s := newServer(t, limit)
			first, second := s.open(), s.open()
			if _, err := client.Dial(t.Context(), s.Addr, client.NewSession(time.Minute)); err == nil {
				t.Fatal("a third connection was let in")
			}
			if lines := s.warnings(); len(lines) != 1 || !bytes.Contains([]byte(lines[0]), []byte(limit)) {
				t.Errorf("the warnings are %q", lines)
			}
			do(t, second, get("/"))
			first.Close()
			eventually(t, "the place to be free again", func() bool {
				answer, _ := client.FourLetterWord(s.Addr, "ruok")
				return answer == "imok"
			})
		})
	}
}
