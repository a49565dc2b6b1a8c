package zktest

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/replica"
)

// A Server is a standalone server or one member of an ensemble.
type Server struct {
	// Addr is the host:port for clients. It never changes.
	Addr string
	// ID is the N of its server.N line.
	ID int64

	controls
	spec    string
	host    *host
	clients *clients
	// controlAddr reaches the client port past the faults, for zktest's own requests.
	controlAddr string
	watchers    sync.WaitGroup

	mu      sync.Mutex
	disk    disk
	node    *node.Node // nil while stopped
	failure error      // why it stopped by itself, until that is reported
	closed  bool
}

// newServer reserves the next ID and its ports.
func (e *Ensemble) newServer(observer bool) (*Server, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("zktest: the ensemble is closed")
	}
	s := &Server{ID: int64(len(e.servers) + 1), host: e.network.newHost(), clients: newClients(&e.handshakes, &e.expiring)}
	s.controls = controls{ensemble: e, only: s}
	if err := s.reservePorts(observer); err != nil {
		s.host.close()
		return nil, s.errorf("cannot open its ports: %w", err)
	}
	e.servers = append(e.servers, s)
	return s, nil
}

func (s *Server) reservePorts(observer bool) (err error) {
	address := anyPort
	if first := s.ensemble.firstPort; first != 0 {
		address = fmt.Sprint("127.0.0.1:", int64(first)+s.ID-1)
	}
	if s.Addr, s.controlAddr, err = s.host.reserveClientPort(address, s.clients.wrap); err != nil || s.ensemble.standalone {
		return err
	}
	quorum, err := s.host.reserve(anyPort)
	if err != nil {
		return err
	}
	election, err := s.host.reserve(anyPort)
	if err != nil {
		return err
	}
	role := "participant"
	if observer {
		role = "observer"
	}
	s.spec = fmt.Sprintf("server.%d=%s:%d:%s;%s", s.ID, quorum.Addr(), election.Addr().(*net.TCPAddr).Port, role, s.Addr)
	return nil
}

// Spec returns the server.N line that a reconfig request takes to add this
// server. A standalone server has none.
func (s *Server) Spec() string { return s.spec }

// Mode returns "standalone", "leader", "follower", "observer", "read-only",
// "looking" (running but not serving) or "stopped".
func (s *Server) Mode() string {
	status, running := s.report()
	switch {
	case !running:
		return "stopped"
	case status.Mode == replica.Down:
		return "looking"
	}
	return status.Mode.String()
}

func (s *Server) report() (status replica.Status, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		return replica.Status{Mode: replica.Down}, false
	}
	return s.node.Status(), true
}

func (s *Server) status() replica.Status {
	status, _ := s.report()
	return status
}

func (s *Server) running() bool {
	_, running := s.report()
	return running
}

func (s *Server) serving() bool {
	mode := s.status().Mode
	return mode != replica.Down && mode != replica.ReadOnly
}

// leads is false for a leader that has lost its quorum and not noticed yet.
func (s *Server) leads() bool {
	status := s.status()
	return status.Mode == replica.Leader && status.Members.IsQuorum(func(id int64) bool {
		return slices.ContainsFunc(s.ensemble.Servers(), func(other *Server) bool {
			return other.ID == id && s.host.reaches(other.host) && other.running()
		})
	})
}

// Stop shuts the server down cleanly, as SIGTERM does. If it has stopped by
// itself, the error is the cause.
func (s *Server) Stop() error { return s.halt(false) }

// Kill stops the server as a crash does: its connections break, and it says
// nothing more to any client or peer.
func (s *Server) Kill() error { return s.halt(true) }

func (s *Server) halt(crash bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil && s.failure == nil {
		return s.errorf("is not running")
	}
	if crash {
		s.host.unplug()
	}
	s.stopLocked()
	return s.takeFailure()
}

// Restart starts the server again with the same ports and data, stopping it
// first if it runs. In an ensemble it does not wait for a leader; WaitReady does.
func (s *Server) Restart() error {
	s.mu.Lock()
	s.stopLocked()
	err := s.takeFailure()
	if err == nil {
		err = s.startLocked()
	}
	s.mu.Unlock()
	if err == nil && s.ensemble.standalone {
		err = s.WaitReady()
	}
	return err
}

// Wipe erases the data of a stopped server, as the loss of its disk does.
func (s *Server) Wipe() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node != nil {
		return s.errorf("must be stopped before it is wiped")
	}
	return s.disk.wipe()
}

// Close stops the server for good and frees its ports. If it has stopped by
// itself, the error is the cause.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	s.stopLocked()
	err := s.takeFailure()
	s.mu.Unlock()
	s.watchers.Wait()
	s.host.close()
	return err
}

func (s *Server) firstStart(members []string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.disk, err = s.newDisk(members); err != nil {
		return s.errorf("cannot start: %w", err)
	}
	return s.startLocked()
}

func (s *Server) startLocked() error {
	if s.closed {
		return s.errorf("is closed")
	}
	options, err := s.disk.load()
	if err != nil {
		return s.errorf("cannot start: %w", err)
	}
	options.Sockets, options.Log = s.host, s.ensemble.log.With().Int64("node", s.ID).Logger()
	for _, adjust := range s.ensemble.settings.Adjust {
		adjust(&options)
	}
	for _, warning := range options.Config.Warnings {
		options.Log.Warn().Msg(warning)
	}
	s.host.plug()
	n, err := node.Start(options)
	if err != nil {
		return s.errorf("cannot start: %w", err)
	}
	s.node = n
	s.watchers.Go(func() {
		<-n.Done()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.node == n {
			s.stopLocked()
		}
	})
	return nil
}

func (s *Server) stopLocked() {
	if s.node != nil {
		s.clients.setDelay(0)
		s.node, s.failure = nil, s.node.Stop()
	}
}

func (s *Server) takeFailure() error {
	failure := s.failure
	if s.failure = nil; failure != nil {
		return s.errorf("failed: %w", failure)
	}
	return nil
}

func (s *Server) errorf(format string, args ...any) error {
	return fmt.Errorf("zktest: server %d %w", s.ID, fmt.Errorf(format, args...))
}
