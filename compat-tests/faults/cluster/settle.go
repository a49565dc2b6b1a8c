package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	// Patience bounds the wait for anything that must happen once faults stop.
	Patience = 2 * time.Minute

	probeTimeout = 5 * time.Second
)

// A Reign is one leader's epoch.
type Reign struct {
	Leader *Server
	Epoch  int64
}

// Settle waits until each server that is up has committed a write in one reign,
// with the full membership.
func (c *Cluster) Settle(ctx context.Context) (reign Reign, err error) {
	err = c.Eventually(ctx, "the ensemble did not recover", func() (err error) {
		if err = c.restoreMembership(ctx); err == nil {
			reign, err = c.probe(ctx)
		}
		return err
	})
	return reign, err
}

// Eventually repeats try until it succeeds, a server dies or Patience runs out.
func (c *Cluster) Eventually(ctx context.Context, complaint string, try func() error) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(100 * time.Millisecond) {
		if err := errors.Join(ctx.Err(), c.CheckAlive()); err != nil {
			return err
		}
		err := try()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s within %v: %w", complaint, Patience, err)
		}
	}
}

// Leader returns a server that is up and says that it leads, or nil.
func (c *Cluster) Leader() *Server {
	for _, s := range c.Servers {
		if s.Up() && s.mode() == "leader" {
			return s
		}
	}
	return nil
}

// mode has a short timeout, since Apache ignores connections during its start.
func (s *Server) mode() string {
	answer, _ := client.FourLetterWordTimeout(s.Addr, "srvr", time.Second)
	_, rest, _ := strings.Cut(answer, "Mode: ")
	mode, _, _ := strings.Cut(rest, "\n")
	return mode
}

func (c *Cluster) probe(ctx context.Context) (Reign, error) {
	for _, s := range c.Servers {
		if s.Up() && s.mode() == "" {
			return Reign{}, fmt.Errorf("%v is not serving", s)
		}
	}
	// Asking between two writes of one epoch ties the leader to that epoch.
	var reign Reign
	for _, s := range c.Servers {
		if !s.Up() {
			continue
		}
		epoch, err := s.commit(ctx)
		if err != nil {
			return Reign{}, fmt.Errorf("writing through %v: %w", s, err)
		}
		if reign.Leader == nil {
			reign = Reign{c.Leader(), epoch}
		}
		if reign.Leader == nil || epoch != reign.Epoch {
			return Reign{}, errors.New("the leader keeps changing")
		}
	}
	return reign, nil
}

// commit opens and closes a session, and returns the epoch of that.
func (s *Server) commit(ctx context.Context) (int64, error) {
	conn, err := s.dial(ctx, probeTimeout)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	reply, err := conn.Call(protocol.OpCloseSession, nil)
	return int64(reply.Zxid) >> 32, errors.Join(err, reply.Err())
}

func (s *Server) dial(ctx context.Context, timeout time.Duration) (*client.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := client.Dial(ctx, s.Addr, client.NewSession(2*probeTimeout))
	if err == nil {
		conn.Timeout = timeout
	}
	return conn, err
}
