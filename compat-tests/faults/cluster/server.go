package cluster

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gozk/gozk/compat-tests/faults/rigged"
	"github.com/gozk/gozk/compat-tests/launch"
)

// A Server is a member, and what has been done to it since the last Heal.
type Server struct {
	*launch.Member
	Kind Kind

	cluster      *Cluster
	controls     rigged.Controls
	down, paused bool
}

func (s *Server) String() string { return fmt.Sprintf("server %d (%s)", s.ID, s.Kind) }

// Up reports whether the server can be expected to answer.
func (s *Server) Up() bool { return !s.down && !s.paused && !s.controls.DiskFull }

// Fragile reports whether the server is an Apache that is joining an epoch. It
// stores the leader's history before it stores the epoch, and if it dies between
// the two it never starts again.
func (s *Server) Fragile() bool {
	epoch := func(name string) []byte {
		text, _ := os.ReadFile(filepath.Join(s.DataDir(), "version-2", name)) // a new server has neither
		return text
	}
	return s.Kind == Apache && !bytes.Equal(epoch("currentEpoch"), epoch("acceptedEpoch"))
}

// Kill sends SIGKILL to servers at once, so that none outlives another by much.
func (c *Cluster) Kill(servers ...*Server) {
	// For one that has ended by itself, Heal has yet to ask why.
	running := slices.DeleteFunc(slices.Clone(servers), func(s *Server) bool { return !s.Running() })
	var kills sync.WaitGroup
	for _, s := range running {
		kills.Go(s.Kill)
	}
	kills.Wait()
	for _, s := range running {
		s.markDown()
	}
}

// Terminate sends SIGTERM, and fails unless the exit is clean.
func (s *Server) Terminate() error {
	defer s.markDown()
	return s.Member.Terminate()
}

// Pause sends SIGSTOP.
func (s *Server) Pause() error {
	s.paused = true
	return s.Member.Pause()
}

// Rig changes the faults of a rigged server.
func (s *Server) Rig(change func(*rigged.Controls)) error {
	change(&s.controls)
	return s.controls.Save(s.Dir)
}

// Start starts a server that is not running.
func (s *Server) Start() error {
	if err := s.prepareToRejoin(); err != nil {
		return err
	}
	s.down = false
	if err := s.Member.Start(s.cluster.Programs[s.Kind]); err != nil {
		return err
	}
	return s.cluster.Network.Up(s.ID)
}

func (s *Server) markDown() {
	s.down, s.paused = true, false
	s.cluster.Network.Down(s.ID)
}

func (s *Server) heal() error {
	if s.controls.DiskFull { // it may be just about to stop
		s.Kill()
		s.markDown()
	}
	if err := s.Rig(func(c *rigged.Controls) { *c = rigged.Controls{Detours: c.Detours} }); err != nil {
		return err
	}
	if s.down {
		return s.Start()
	}
	if s.paused {
		s.paused = false
		return s.Resume()
	}
	return nil
}
