// Package launch runs real gozk and Apache ZooKeeper processes on loopback, for
// tests and benchmarks. Any member can be started as either program, on the
// same directory and ports.
//
//	apache, err := launch.Apache(launch.ApacheLatest)
//	gozk, err := launch.Gozk()
//	ensemble, err := launch.New(dir, launch.Config{Voters: 3})
//	defer ensemble.Close()
//	err = ensemble.Start(apache)
//	leader, err := ensemble.WaitServing(ctx)
//	leader.Kill()
//	err = leader.Start(gozk)
//	_, err = leader.WaitMode(ctx, launch.Follower)
//
// An ensemble or member is for one goroutine at a time. On Linux every child
// process dies with its parent.
package launch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// Config describes an ensemble. The zero value is a standalone server.
type Config struct {
	// Voters and Observers count the members. With no voters there is one
	// standalone server, whose zoo.cfg has no server line.
	Voters, Observers int
	// Lines go at the end of each zoo.cfg, so they override the defaults:
	// tickTime=2000, initLimit=10, syncLimit=5, maxClientCnxns=0, every
	// four-letter word, and no admin server.
	Lines []string
	// JVMFlags go to the JVM, or to gozk in JVMFLAGS. They hold no spaces.
	JVMFlags []string
}

// An Ensemble is a set of members that know each other.
type Ensemble struct {
	// Members have ids from 1, the voters first.
	Members []*Member

	dir    string
	config Config
}

// New reserves ports and writes each member's files under dir, which stays the
// caller's to delete. It starts nothing.
func New(dir string, config Config) (*Ensemble, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e := &Ensemble{dir: dir, config: config}
	if err := e.populate(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Ensemble) populate() error {
	voters := max(e.config.Voters, 1)
	for i := range voters + e.config.Observers {
		if _, err := e.newMember(i >= voters); err != nil {
			return err
		}
	}
	var peers []*Member
	if e.config.Voters > 0 {
		peers = e.Members
	}
	for _, m := range e.Members {
		if err := m.Configure(peers); err != nil {
			return err
		}
	}
	return nil
}

// Add prepares one more member, whose zoo.cfg lists the others and itself. The
// others learn of it only by a reconfig.
func (e *Ensemble) Add(observer bool) (*Member, error) {
	m, err := e.newMember(observer)
	if err != nil {
		return nil, err
	}
	return m, m.Configure(e.Members)
}

func (e *Ensemble) newMember(observer bool) (*Member, error) {
	ports, guard, err := reservePorts()
	if err != nil {
		return nil, err
	}
	id := len(e.Members) + 1
	m := &Member{
		ID: id, Observer: observer, Ports: ports, Addr: loopback(ports.Client),
		Dir:      filepath.Join(e.dir, fmt.Sprint("server", id)),
		Lines:    slices.Clone(e.config.Lines),
		JVMFlags: slices.Clone(e.config.JVMFlags),
		guard:    guard,
	}
	e.Members = append(e.Members, m)
	return m, nil
}

// Start starts every member that is not running. It does not wait.
func (e *Ensemble) Start(program *Program) error {
	for _, m := range e.Members {
		if m.Running() {
			continue
		}
		if err := m.Start(program); err != nil {
			return err
		}
	}
	return nil
}

// WaitServing waits until every member that was started and not stopped or
// paused serves clients, and returns the leader or the standalone server.
func (e *Ensemble) WaitServing(ctx context.Context) (*Member, error) {
	var leaders []*Member
	err := poll(ctx, func() (bool, error) {
		leaders = nil
		for _, m := range e.Members {
			if m.process == nil || m.paused {
				continue
			}
			mode, err := m.waitServing(ctx)
			if err != nil {
				return false, err
			}
			if mode == Leader || mode == Standalone {
				leaders = append(leaders, m)
			}
		}
		return len(leaders) == 1, nil
	})
	if errors.Is(err, errGaveUp) {
		return nil, fmt.Errorf("found %d leaders: %w", len(leaders), err)
	}
	if err != nil {
		return nil, err
	}
	return leaders[0], nil
}

// Addrs returns every member's client address.
func (e *Ensemble) Addrs() []string {
	var addrs []string
	for _, m := range e.Members {
		addrs = append(addrs, m.Addr)
	}
	return addrs
}

// Close kills every member and releases the ports.
func (e *Ensemble) Close() {
	for _, m := range e.Members {
		m.Kill()
		m.guard.Close()
	}
}
