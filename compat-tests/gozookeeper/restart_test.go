package gozookeeper

import (
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"github.com/gozk/gozk/zktest"
)

func TestElectionEndsAfterItsCandidateRestarts(t *testing.T) {
	t.Parallel()
	var candidate atomic.Pointer[zktest.Server]
	chosen, restarted := make(chan struct{}), make(chan struct{})
	// A follower's first link to its choice waits for the restart, and then fails.
	hold := onDial(func(_ int64, address string, conn net.Conn) (net.Conn, error) {
		if s := candidate.Load(); s != nil && address == peerPorts(s).Quorum() && candidate.CompareAndSwap(s, nil) {
			close(chosen)
			<-restarted
			return nil, errors.Join(errors.New("the server restarted"), conn.Close())
		}
		return conn, nil
	})
	// No timeout may come to the rescue.
	e := zktest.NewEnsemble(t, 3, hold, zktest.WithConfig("initLimit=100000"))
	defer close(restarted)
	leader, followers := roles(t, e)
	candidate.Store(followers[1])
	check(t, leader.Kill())
	receive(t, chosen)
	check(t, followers[1].Restart())
	restarted <- struct{}{}
	check(t, e.WaitReady())
}
