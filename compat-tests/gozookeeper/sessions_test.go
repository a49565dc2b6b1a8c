package gozookeeper

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

// abandon leaves an ephemeral whose session has a short timeout and no client.
func abandon(t *testing.T, s *zktest.Server, name string) (hello protocol.Handshake) {
	eventually(t, "a short session lasts for one write", func() bool {
		conn, err := tryDial(t, s, client.NewSession(200*time.Millisecond))
		if err != nil {
			return false
		}
		defer conn.Close()
		reply, err := conn.Do(createOp(name, protocol.Ephemeral))
		hello = conn.Resume()
		return err == nil && reply.Err() == nil
	})
	return hello
}

func TestSilentSessionExpires(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		watcher := connect(t, s)
		hello := abandon(t, s, "/e")
		eventually(t, "the ephemeral goes", func() bool { return !watcher.has("/e") })
		wantError(t, errorOf(tryDial(t, s, hello)), protocol.ErrSessionExpired)
	})
}

func TestPingsKeepSessionsAlive(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	var sessions []*session
	for _, s := range append(zktest.NewEnsemble(t, 3, zktest.WithObservers(1)).Servers(), zktest.NewServer(t)) {
		sessions = append(sessions, connectFor(t, timeout, s))
		sessions[len(sessions)-1].create("/"+s.Addr, "", zk.FlagEphemeral)
	}
	time.Sleep(timeout + timeout/4)
	for _, c := range sessions {
		c.wantOwner("/" + c.Server())
	}
}

func TestExpiryEndsWatchesAndStartsANewSession(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c := connect(t, s)
		first := c.SessionID()
		c.create("/e", "", zk.FlagEphemeral)
		_, _, events, err := c.ExistsW("/never")
		check(t, err)
		check(t, s.ExpireSession(first))
		wantError(t, receive(t, events).Err, zk.ErrSessionExpired)
		if c.settle(); c.SessionID() == first || c.has("/e") {
			t.Error("the expired session or its ephemeral lives on")
		}
	})
}

func TestSessionSurvivesADropAndRestarts(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c := connect(t, s)
		c.create("/e", "", zk.FlagEphemeral)
		check(t, s.DropConnection(c.SessionID()))
		c.wantOwner("/e")
		check(t, s.Restart())
		c.wantOwner("/e")
		check(t, errors.Join(s.Kill(), s.Restart()))
		c.wantOwner("/e")
	})
}

func TestSessionSurvivesARestartOfEveryServer(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		c := connect(t, e.Servers()...)
		c.create("/e", "", zk.FlagEphemeral)
		for _, s := range e.Servers() {
			check(t, s.Kill())
		}
		for _, s := range e.Servers() {
			check(t, s.Restart())
		}
		c.wantOwner("/e")
	})
}

func TestSessionsOutliveLeaders(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		var sessions []*session
		for i, s := range e.Servers() {
			sessions = append(sessions, connect(t, append([]*zktest.Server{s}, e.Servers()...)...))
			sessions[i].create("/"+strconv.Itoa(i), "", zk.FlagEphemeral)
		}
		for _, end := range []func(*zktest.Server) error{(*zktest.Server).Kill, (*zktest.Server).Stop} {
			old, _ := roles(t, e)
			check(t, end(old))
			roles(t, e)
			for i, c := range sessions {
				c.wantOwner("/" + strconv.Itoa(i))
			}
			check(t, errors.Join(old.Restart(), e.WaitReady()))
		}
	})
}

func TestSessionMovesAndItsOldConnectionCannotWrite(t *testing.T) {
	eachSize(t, func(t *testing.T, e *zktest.Ensemble) {
		conn := dial(t, e.Servers()[0], client.NewSession(patience))
		check(t, verdict(t, conn, createOp("/e", protocol.Ephemeral)))
		for _, s := range append(e.Servers()[1:], e.Servers()[0]) {
			old := conn
			conn = dial(t, s, old.Resume())
			wantEqual(t, "the session", conn.Session.Session, old.Session.Session)
			check(t, verdict(t, conn, protocol.Op{Code: protocol.OpExists, Path: []byte("/e")}))
			if reply, err := old.Do(createOp("/stale", protocol.Persistent)); err == nil {
				wantError(t, reply.Err(), protocol.ErrSessionMoved)
			}
		}
		wantTrees(t, map[string]string{"/e": ""}, e.Servers()...)
	})
}

func TestPipelinedRequestsKeepTheirOrder(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		const rounds = 300
		conn := dial(t, s, client.NewSession(patience))
		check(t, verdict(t, conn, createOp("/a", protocol.Persistent)))
		var xids []int32
		for i := range int32(rounds) {
			for _, op := range []protocol.Op{
				{Code: protocol.OpSetData, Path: []byte("/a"), Data: []byte(strconv.Itoa(int(i))), Version: i},
				{Code: protocol.OpGetData, Path: []byte("/a")},
				{Code: protocol.OpSync, Path: []byte("/a")},
			} {
				xids = append(xids, conn.Send(op.Code, op.Append(nil)))
			}
		}
		check(t, conn.Flush())
		for i, xid := range xids {
			reply, err := conn.Next()
			check(t, errors.Join(err, reply.Err()))
			wantEqual(t, "the xid", reply.Xid, xid)
			if d := jute.NewDecoder(reply.Body); i%3 == 1 {
				wantEqual(t, "what a read saw", d.Text(), strconv.Itoa(i/3))
			}
		}
	})
}

func TestGuessedPasswordIsRefused(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3)
	_, followers := roles(t, e)
	var conn *client.Conn
	eventually(t, "new sessions are keyed", func() bool {
		conn = dial(t, followers[0], client.NewSession(patience))
		return conn.Session.Session&auth.KeyedSessionBit != 0
	})
	guess := conn.Resume()
	guess.Password = auth.ApachePassword(guess.Session)
	tryBoth := func(servers []*zktest.Server) {
		for _, s := range servers {
			wantError(t, errorOf(tryDial(t, s, guess)), protocol.ErrSessionExpired)
			dial(t, s, conn.Resume())
		}
	}
	tryBoth(e.Servers())
	old, err := e.KillLeader()
	check(t, err)
	tryBoth(followers)
	check(t, errors.Join(old.Wipe(), old.Restart()))
	tryBoth(e.Servers())
}

func TestLocalSessions(t *testing.T) {
	t.Parallel()
	for _, upgrade := range []bool{false, true} {
		t.Run("upgrade="+strconv.FormatBool(upgrade), func(t *testing.T) {
			e := zktest.NewEnsemble(t, 3, zktest.WithConfig("localSessionsEnabled=true", "localSessionsUpgradingEnabled="+strconv.FormatBool(upgrade)))
			for i, home := range e.Servers() {
				away, name := e.Servers()[(i+1)%3], "/"+strconv.Itoa(i)
				conn := dial(t, home, client.NewSession(patience))
				check(t, verdict(t, conn, createOp(name, protocol.Persistent)))
				wantError(t, errorOf(tryDial(t, away, conn.Resume())), protocol.ErrSessionExpired)
				conn = dial(t, home, conn.Resume())
				err := verdict(t, conn, createOp(name+"/e", protocol.Ephemeral))
				if !upgrade {
					wantError(t, err, protocol.ErrEphemeralOnLocalSession)
					continue
				}
				check(t, err)
				check(t, dial(t, away, conn.Resume()).CloseSession())
			}
			wantTrees(t, map[string]string{"/0": "", "/1": "", "/2": ""}, e.Servers()...)
		})
	}
}

func TestReadOnlyMode(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithConfig("-Dreadonlymode.enabled=true"))
	leader, followers := roles(t, e)
	lonely := followers[0]
	check(t, lonely.Seed(map[string]string{"/a": "old"}))
	check(t, e.Partition(lonely))
	check(t, leader.Seed(map[string]string{"/a": "new"}))
	awaitMode(t, "read-only", lonely)
	answer, err := client.FourLetterWordTimeout(lonely.Addr, "isro", patience)
	check(t, err)
	wantEqual(t, "isro", answer, "ro")

	hello := client.NewSession(patience)
	if _, err := client.Dial(t.Context(), lonely.Addr, hello); err == nil {
		t.Error("a client that needs to write was let in")
	}
	hello.ReadOnly = true
	conn := dial(t, lonely, hello)
	wantEqual(t, "the handshake's read-only flag", conn.Session.ReadOnly, true)
	reply, err := conn.Do(protocol.Op{Code: protocol.OpGetData, Path: []byte("/a")})
	check(t, err)
	d := jute.NewDecoder(reply.Body)
	wantEqual(t, "the data", d.Text(), "old")
	wantError(t, verdict(t, conn, createOp("/b", protocol.Persistent)), protocol.ErrNotReadOnly)

	e.Heal()
	awaitMode(t, "follower", lonely)
	if _, err := conn.Do(createOp("/b", protocol.Persistent)); err == nil {
		t.Error("a read-only connection outlived read-only mode")
	}
	wantTrees(t, map[string]string{"/a": "new"}, lonely)
}
