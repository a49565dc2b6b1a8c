// Package zktest runs a real ZooKeeper server or ensemble inside a Go test, and
// causes the failures that a client must survive.
//
//	func TestLock(t *testing.T) {
//		server := zktest.NewServer(t)
//		conn, _, err := zk.Connect([]string{server.Addr}, 10*time.Second)
//		...
//	}
//
// Servers listen on free loopback ports, which they hold until they are closed,
// even while stopped. Data is kept in memory unless [WithDir] is given. Every
// four-letter word and TTL nodes are on, connections are not limited, and a
// session timeout may be from 100 ms to an hour.
//
// Where there is no test, use [StartServer] or [StartEnsemble]:
//
//	func TestMain(m *testing.M) {
//		server, err := zktest.StartServer()
//		if err != nil {
//			log.Fatal(err)
//		}
//		defer server.Close()
//		address = server.Addr
//		m.Run()
//	}
//
// All methods are safe for concurrent use.
package zktest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
)

// maxServers is the highest ID that TTL nodes allow.
const maxServers = 254

// NewServer starts a standalone server that logs through t and is closed when
// the test ends. It is ready for clients.
func NewServer(t testing.TB, options ...Option) *Server {
	t.Helper()
	s, err := StartServer(logTo(t, options)...)
	adopt(t, s, err)
	return s
}

// NewEnsemble starts n voters that log through t and are closed when the test
// ends. They have a leader and are all ready for clients.
func NewEnsemble(t testing.TB, n int, options ...Option) *Ensemble {
	t.Helper()
	e, err := StartEnsemble(n, logTo(t, options)...)
	adopt(t, e, err)
	return e
}

func logTo(t testing.TB, options []Option) []Option {
	return append([]Option{WithLog(t.Output())}, options...)
}

func adopt(t testing.TB, servers io.Closer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := servers.Close(); err != nil {
			t.Error(err)
		}
	})
}

// StartServer is [NewServer] without a test. The caller must call Close.
func StartServer(options ...Option) (*Server, error) {
	e := newEnsemble(options)
	if e.settings.Observers != 0 {
		return nil, errors.New("zktest: only an ensemble has observers")
	}
	e.standalone = true
	if err := e.start(1); err != nil {
		return nil, err
	}
	return e.servers[0], nil
}

// StartEnsemble is [NewEnsemble] without a test. The caller must call Close.
func StartEnsemble(n int, options ...Option) (*Ensemble, error) {
	e := newEnsemble(options)
	if observers := e.settings.Observers; n < 1 || observers < 0 || n+observers > maxServers {
		return nil, fmt.Errorf("zktest: expected at least 1 voter and at most %d servers, got %d voters and %d observers", maxServers, n, observers)
	}
	if err := e.start(n); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Ensemble) start(voters int) (err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if e.firstPort, err = takeClientPort(&e.settings); err != nil {
		return err
	}
	var members []string
	for i := range voters + e.settings.Observers {
		s, err := e.newServer(i >= voters)
		if err != nil {
			return err
		}
		members = append(members, s.Spec())
	}
	// The highest ID wins the first election, so it should not come late to it.
	for _, s := range slices.Backward(e.servers) {
		if err := s.firstStart(members); err != nil {
			return err
		}
	}
	return e.WaitReady()
}
