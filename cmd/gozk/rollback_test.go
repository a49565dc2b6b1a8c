package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

func TestRollbackAndCancelChangeThePasswordOfALiveSession(t *testing.T) {
	t.Parallel()
	e := running(t, launch.Config{Voters: 3})
	home, operator := e.Members[0], e.Members[1]
	conn := dial(t, home.Addr, client.NewSession(patience))
	for ctx := bounded(t); conn.Session.Session&auth.KeyedSessionBit == 0; time.Sleep(time.Millisecond) {
		check(t, ctx.Err())
		conn = dial(t, home.Addr, client.NewSession(patience))
	}
	keyed, apaches := conn.Session.Password, auth.ApachePassword(conn.Session.Session)
	wantNewPassword := func(want []byte) {
		t.Helper()
		if _, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("the connection was not dropped: %v", err)
		}
		if conn = dial(t, home.Addr, conn.Resume()); !bytes.Equal(conn.Session.Password, want) {
			t.Fatalf("the password is %x, want %x", conn.Session.Password, want)
		}
	}

	wantExit(t, command(t, operator.Dir, "rollback", operator.ConfigFile()), 0, "Announced")
	for _, meddling := range [][]string{{"set", auth.RollbackPath, "x"}, {"rm", auth.RollbackPath}, {"rm", auth.RollbackPath + "/pin"}} {
		if out, err := command(t, operator.Dir, append(meddling, "--server", home.Addr)...).CombinedOutput(); err == nil {
			t.Fatalf("a client without the key could %v: %s", meddling, out)
		}
	}
	wantNewPassword(apaches)

	// The command waits for the longest session timeout of the file that it is given.
	impatient := configured(t, "", "dataDir="+filepath.ToSlash(operator.DataDir()), "tickTime=1", "clientPort=0")
	wantExit(t, command(t, impatient, "rollback", "--cancel", "--server", home.Addr, "zoo.cfg"), 0, "Waiting")
	guess := conn.Resume()
	if _, err := client.Dial(bounded(t), home.Addr, guess); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("Apache's password gave %v after the cancel", err)
	}
	conn.Session.Password = keyed
	wantNewPassword(keyed)
}

func TestRollbackWithoutAKeyHasNothingToDo(t *testing.T) {
	t.Parallel()
	dir := configured(t, "1", "dataDir=data", "clientPortAddress=127.0.0.1", "clientPort=0")
	wantExit(t, command(t, dir, "rollback", "zoo.cfg"), 0, "Nothing to do")
}
