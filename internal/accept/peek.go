package accept

import (
	"errors"
	"io"
	"net"
)

// Peek reads a connection's next n bytes, to tell which protocol it speaks. The
// connection that it returns yields them again, even after an error.
func Peek(conn net.Conn, n int) ([]byte, net.Conn, error) {
	start := make([]byte, n)
	n, err := io.ReadFull(conn, start)
	return start, &peeked{conn, start[:n]}, err
}

type peeked struct {
	net.Conn
	unread []byte
}

func (p *peeked) Read(b []byte) (int, error) {
	if len(p.unread) == 0 {
		return p.Conn.Read(b)
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *peeked) CloseWrite() error { return CloseWrite(p.Conn) }

// CloseWrite closes the sending half of a connection that has halves.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
