package admin

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/tlsconn"
)

// A secureListener puts TLS on its connections.
type secureListener struct {
	net.Listener
	endpoint   *tlsconn.Endpoint
	allowPlain bool
	log        zerolog.Logger
}

func (l secureListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn := l.endpoint.Wrap(socket)
	return &secureConn{conn, conn, sync.OnceValue(func() error { return l.handshake(conn) })}, nil
}

func (l secureListener) handshake(conn *tlsconn.Conn) error {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	err := conn.Accept(ctx, l.allowPlain, nil)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		l.log.Warn().Err(err).Stringer("client", conn.RemoteAddr()).Msg("refusing an HTTP connection")
	}
	return err
}

// A secureConn shakes hands at its first use, so that a slow caller delays no other.
type secureConn struct {
	net.Conn
	tls       *tlsconn.Conn
	handshake func() error
}

func (c *secureConn) Read(p []byte) (int, error) {
	if err := c.handshake(); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *secureConn) Write(p []byte) (int, error) {
	if err := c.handshake(); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

type connKey struct{}

func rememberConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// certificateSubject returns the name in the caller's verified certificate.
func certificateSubject(r *http.Request) (name string, ok bool) {
	if conn, ok := r.Context().Value(connKey{}).(*secureConn); ok {
		return conn.tls.Subject()
	}
	return "", false
}
