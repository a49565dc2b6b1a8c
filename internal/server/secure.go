package server

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/rawsock"
	"github.com/gozk/gozk/internal/tlsconn"
)

// ServeSecure is Serve for the port that takes only TLS.
func (s *Server) ServeSecure(listener net.Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secureListener = listener
	s.workers.Go(func() {
		accept.Loop(listener, s.Log, func(conn net.Conn) { s.accept(s.TLS.Wrap(tuned(conn)), false) })
	})
}

// acceptOnPlainPort takes TLS too if the port is unified.
func (s *Server) acceptOnPlainPort(conn net.Conn) {
	if conn = tuned(conn); s.Config.ClientTLS.Unified {
		conn = s.TLS.Wrap(conn)
	}
	s.accept(conn, true)
}

func tuned(conn net.Conn) net.Conn {
	limitUnsent(conn)
	return rawsock.Wrap(conn)
}

// secure runs the TLS handshake, if the port has one. It reports whether to go
// on, and a cause unless the client merely left.
func (k *socket) secure() (ok bool, cause error) {
	conn, ok := k.conn.(*tlsconn.Conn)
	if !ok {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	_ = conn.SetReadDeadline(time.Now().Add(handshakeTimeout))
	err := conn.Accept(ctx, k.allowPlain, nil)
	if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) {
		return false, nil
	}
	if subject, ok := conn.Subject(); ok {
		err = k.session.ProveCertificate(subject)
	}
	return err == nil, err
}
