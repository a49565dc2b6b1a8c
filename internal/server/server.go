// Package server accepts client connections and moves their bytes to and from
// package session. It also answers the four-letter words.
package server

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/internal/tlsconn"
)

// Options are what a server is built from.
type Options struct {
	Config  *config.Config
	Hub     *session.Hub
	Replica *replica.Replica
	TLS     *tlsconn.Endpoint // nil unless a port takes TLS
	Log     zerolog.Logger
}

// A Server owns the client sockets.
type Server struct {
	Options
	buffers     *bufpool.Pool
	workers     sync.WaitGroup
	largeFrames *semaphore.Weighted
	closingTurn sync.Mutex
	crowd       crowd

	mu             sync.Mutex
	listener       net.Listener
	secureListener net.Listener
	stopped        bool
	sockets        map[*socket]struct{}
	perSource      map[netip.Addr]int
	// departed sums the connections that have closed.
	departed session.Stats
	counters counters
}

// New returns a server that listens nowhere yet.
func New(options Options) *Server {
	return &Server{
		Options: options, largeFrames: semaphore.NewWeighted(largeFrameBytes), buffers: new(bufpool.Pool),
		sockets: map[*socket]struct{}{}, perSource: map[netip.Addr]int{},
	}
}

// Serve accepts clients from listener in the background. The server closes it.
func (s *Server) Serve(listener net.Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener = listener; s.stopped {
		listener.Close()
		return
	}
	s.workers.Go(func() { accept.Loop(listener, s.Log, s.acceptOnPlainPort) })
}

// Addr returns the address being listened on, or nil.
func (s *Server) Addr() net.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener == nil {
		return nil
	}
	return s.listener.Addr()
}

// CloseListener makes way for another Serve.
func (s *Server) CloseListener() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		s.listener.Close()
	}
}

// StopAccepting closes the listeners for good, so that clients turn to another server.
func (s *Server) StopAccepting() {
	s.mu.Lock()
	if s.stopped = true; s.secureListener != nil {
		s.secureListener.Close()
	}
	s.mu.Unlock()
	s.CloseListener()
}

// Close ends every connection, after a short attempt to send its replies.
func (s *Server) Close() {
	s.StopAccepting()
	s.crowd.stop()
	for _, socket := range s.openSockets() {
		socket.session.Close(nil)
	}
	s.workers.Wait()
}

func (s *Server) openSockets() []*socket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.sockets))
}

func (s *Server) accept(conn net.Conn, allowPlain bool) {
	socket := s.newSocket(conn)
	socket.allowPlain = allowPlain
	if err := s.admit(socket); err != nil {
		s.counters.refused.Add(1)
		s.Log.Warn().Err(err).Stringer("client", conn.RemoteAddr()).Msg("refusing a connection")
		conn.Close()
		return
	}
	s.workers.Go(func() {
		socket.serve()
		s.release(socket)
	})
	runtime.Gosched() // so that a flood of connections waits in the kernel, not ahead of open ones
}

func (s *Server) admit(socket *socket) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch cfg := s.Config; {
	case s.stopped:
		return net.ErrClosed
	case cfg.MaxClientCnxns > 0 && s.perSource[socket.source] >= cfg.MaxClientCnxns:
		return fmt.Errorf("its address already has maxClientCnxns=%d connections", cfg.MaxClientCnxns)
	case cfg.MaxCnxns > 0 && len(s.sockets) >= cfg.MaxCnxns:
		return fmt.Errorf("the server already has maxCnxns=%d connections", cfg.MaxCnxns)
	}
	s.sockets[socket] = struct{}{}
	s.perSource[socket.source]++
	return nil
}

func (s *Server) release(socket *socket) {
	s.Hub.Release(socket.session)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.departed.Add(socket.session.Stats())
	delete(s.sockets, socket)
	if s.perSource[socket.source]--; s.perSource[socket.source] == 0 {
		delete(s.perSource, socket.source)
	}
}

// Stats returns the traffic since the start, and the number of open connections.
func (s *Server) Stats() (total session.Stats, connections int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	total = s.departed
	for socket := range s.sockets {
		total.Add(socket.session.Stats())
	}
	return total, len(s.sockets)
}
