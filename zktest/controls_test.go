package zktest_test

import (
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func dial(t *testing.T, s *zktest.Server, hello protocol.Handshake) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), s.Addr, hello)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func open(t *testing.T, s *zktest.Server) *client.Conn {
	t.Helper()
	return dial(t, s, client.NewSession(time.Minute))
}

func create(name string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(name), Mode: mode, ACL: protocol.AppendACL(nil, protocol.OpenACL())}
}

func do(conn *client.Conn, op protocol.Op) error {
	reply, err := conn.Do(op)
	return errors.Join(err, reply.Err())
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestDropThenExpire(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3)
	conn, bystander := open(t, e.Servers()[0]), open(t, e.Servers()[0])
	session := conn.Session.Session
	check(t, do(conn, create("/e", protocol.Ephemeral)))
	if got := e.Sessions(); !slices.Equal(got, []int64{session, bystander.Session.Session}) {
		t.Errorf("the sessions are %x", got)
	}
	wantError(t, e.Servers()[1].DropConnection(session), "is not connected")
	check(t, e.DropConnection(session))
	if _, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a dropped connection gave %v", err)
	}
	wantTree(t, e.Servers()[1], map[string]string{"/e": ""})

	check(t, e.ExpireSession(session))
	wantTree(t, e.Servers()[1], nil)
	wantError(t, e.ExpireSession(session), "cannot expire session "+protocol.SessionName(session))
	check(t, do(bystander, create("/b", protocol.Ephemeral)))
}

func TestClientCannotResumeWhileItsSessionIsExpired(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3)
	for i := range 30 {
		home := e.Servers()[i%3]
		conn, resumed := open(t, home), make(chan error)
		go func() {
			_, _ = conn.Next() // It fails when the expiry begins.
			back, err := client.Dial(t.Context(), home.Addr, conn.Resume())
			if err == nil {
				back.Close()
			}
			resumed <- err
		}()
		if err := e.ExpireSession(conn.Session.Session); err != nil {
			t.Error(err)
		}
		if err := <-resumed; !errors.Is(err, protocol.ErrSessionExpired) {
			t.Fatalf("a resume gave %v", err)
		}
	}
}

func TestExpireALocalSession(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithConfig("localSessionsEnabled=true"))
	home := e.Servers()[1]
	conn := open(t, home)
	check(t, e.ExpireSession(conn.Session.Session))
	if _, err := client.Dial(t.Context(), home.Addr, conn.Resume()); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("a resume gave %v", err)
	}
}

func TestOnlyTheNextWriteLosesItsReply(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3)
	check(t, e.LoseNextReply())
	check(t, e.Seed(map[string]string{"/big": strings.Repeat("x", 500_000)}))
	check(t, open(t, e.Servers()[2]).CloseSession())
	conn := open(t, e.Servers()[0])
	for _, op := range []protocol.Op{{Code: protocol.OpGetData, Path: []byte("/big")}, create("/lost", protocol.Persistent)} {
		conn.Send(op.Code, op.Append(nil))
	}
	check(t, conn.Flush())
	if reply, err := conn.Next(); err != nil || len(reply.Body) < 500_000 {
		t.Fatalf("the read before the write gave %d bytes, %v", len(reply.Body), err)
	}
	if reply, err := conn.Next(); err == nil {
		t.Fatalf("the write was answered with %+v", reply)
	}
	// With no last zxid, a server that lags waits where it would refuse.
	if err := do(dial(t, e.Servers()[1], conn.Session), create("/lost", protocol.Persistent)); !errors.Is(err, protocol.ErrNodeExists) {
		t.Errorf("the retry gave %v", err)
	}
}

func TestDelayHoldsRepliesUntilLifted(t *testing.T) {
	t.Parallel()
	s := zktest.NewServer(t)
	conn := open(t, s)
	check(t, s.DelayReplies(time.Hour))
	write := create("/a", protocol.Persistent)
	conn.Send(write.Code, write.Append(nil))
	check(t, conn.Flush())
	conn.Timeout = 50 * time.Millisecond
	if _, err := conn.Next(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a delayed write gave %v", err)
	}
	check(t, s.Seed(map[string]string{"/b": ""}))
	conn.Timeout = time.Minute
	check(t, s.DelayReplies(time.Millisecond))
	reply, err := conn.Next()
	check(t, errors.Join(err, reply.Err()))

	// A reply that is being held must not hold up the end of the test.
	check(t, s.DelayReplies(time.Hour))
	conn.Send(protocol.OpPing, nil)
	check(t, conn.Flush())
}

func TestPortIsHeldWhileStopped(t *testing.T) {
	t.Parallel()
	s := zktest.NewServer(t)
	check(t, s.Stop())
	if thief, err := net.Listen("tcp", s.Addr); err == nil {
		thief.Close()
		t.Error("the port was free")
	}
	if answer, _ := client.FourLetterWord(s.Addr, "ruok"); answer != "" {
		t.Errorf("a stopped server said %q", answer)
	}
	check(t, s.Restart())
	open(t, s)
}

func TestControlsAimedAtNothing(t *testing.T) {
	t.Parallel()
	s, e := zktest.NewServer(t), zktest.NewEnsemble(t, 1)
	wantError(t, s.DropConnection(0x2a), "session 0x2a is not connected")
	wantError(t, s.ExpireSession(0x2a), "no client has opened session 0x2a")
	wantError(t, s.Wipe(), "server 1 must be stopped")
	wantError(t, s.Seed(map[string]string{"relative": ""}), `cannot seed "relative"`)
	_, err := s.Tree("/none")
	wantError(t, err, `cannot read "/none"`)
	wantError(t, e.Partition(), "at least one server")
	wantError(t, e.Partition(s), "not in this ensemble")
	wantError(t, e.Partition(nil), "not in this ensemble")

	check(t, s.Stop())
	for _, err := range []error{s.Stop(), s.Kill(), s.WaitReady(), s.LoseNextReply(), s.DelayReplies(1), s.Seed(nil)} {
		wantError(t, err, "server 1 is not running")
	}
	check(t, s.Close())
	wantError(t, s.Restart(), "server 1 is closed")
	check(t, e.Close())
	_, err = e.KillLeader()
	wantError(t, err, "no server is running")
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	_, err := zktest.StartEnsemble(0)
	wantError(t, err, "at least 1 voter")
	_, err = zktest.StartEnsemble(3, zktest.WithConfig("tickTime=soon"))
	wantError(t, err, "tickTime")
	_, err = zktest.StartServer(zktest.WithObservers(1))
	wantError(t, err, "only an ensemble")
	_, err = zktest.StartServer(zktest.WithConfig("clientPort=65536"))
	wantError(t, err, `clientPort must be from 0 to 65535, not "65536"`)
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	taken := zktest.NewServer(t).Addr
	_, port, _ := net.SplitHostPort(taken)
	_, err := zktest.StartEnsemble(3, zktest.WithConfig("clientPort="+port))
	wantError(t, err, "server 1 cannot open its ports: listen tcp "+taken)
}

func TestDirectoryInUseIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := zktest.NewServer(t, zktest.WithDir(dir))
	check(t, s.Seed(map[string]string{"/a": "1"}))
	_, err := zktest.StartServer(zktest.WithDir(dir))
	wantError(t, err, "another server")
	check(t, s.Restart())
	wantTree(t, s, map[string]string{"/a": "1"})
	check(t, s.Close())
	wantTree(t, zktest.NewServer(t, zktest.WithDir(dir)), map[string]string{"/a": "1"})
}

func TestEnsembleReopensItsDirectoryOnNewPorts(t *testing.T) {
	t.Parallel()
	dir, want := zktest.WithDir(t.TempDir()), map[string]string{"/a": "1"}
	e := zktest.NewEnsemble(t, 3, dir)
	check(t, e.Seed(want))
	_, err := zktest.StartEnsemble(3, dir)
	wantError(t, err, "another server")
	check(t, e.Servers()[2].Restart())
	wantTree(t, e.Servers()[2], want)
	check(t, e.Close())
	for _, s := range zktest.NewEnsemble(t, 3, dir).Servers() {
		wantTree(t, s, want)
	}
}
