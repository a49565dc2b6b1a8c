// Package tlsbatch reads and writes many TLS records at once, as a plain socket
// would their bytes. crypto/tls takes one at a time, so pipelined requests would
// split into ever smaller batches and never join again.
package tlsbatch

import (
	"crypto/tls"
	"net"
	"os"
	"sync/atomic"

	"github.com/gozk/gozk/internal/bufpool"
)

// A Conn is a TLS connection for one reader and one writer at a time.
type Conn struct {
	*tls.Conn
	wire *wire
}

// New puts [tls.Server] or [tls.Client] on a socket.
func New(side func(net.Conn, *tls.Config) *tls.Conn, socket net.Conn, settings *tls.Config, buffers *bufpool.Pool) *Conn {
	w := &wire{Conn: socket, buffers: buffers, mayWait: true}
	return &Conn{side(w, settings), w}
}

func (c *Conn) Read(b []byte) (int, error) {
	c.wire.fit(len(b))
	n, err := c.Conn.Read(b)
	if n == 0 {
		return 0, err
	}
	c.wire.mayWait = false
	// Any real error comes again on the next call.
	for err == nil && n < len(b) {
		var more int
		more, err = c.Conn.Read(b[n:])
		n += more
	}
	c.wire.mayWait = true
	return n, nil
}

func (c *Conn) Write(b []byte) (int, error) {
	c.wire.owed.Store(int64(len(b)))
	defer c.wire.owed.Store(0)
	return c.Conn.Write(b)
}

// A wire is the socket under TLS. It reads ahead only for a caller with a large
// buffer, so that a quiet connection holds none.
type wire struct {
	net.Conn
	buffers       *bufpool.Pool
	ahead, unread []byte
	mayWait       bool
	// While owed is positive, more records follow at once: they are longer than their content.
	owed atomic.Int64
	held []byte // under the TLS connection's own lock
}

func (w *wire) fit(wanted int) {
	switch busy := wanted > bufpool.Large/4; {
	case busy && w.ahead == nil:
		w.ahead = w.buffers.Get(bufpool.Large)
	case !busy && w.ahead != nil && len(w.unread) == 0:
		w.buffers.Put(w.ahead)
		w.ahead, w.unread = nil, nil
	}
}

func (w *wire) Read(b []byte) (int, error) {
	if len(w.unread) == 0 {
		if !w.mayWait {
			return 0, os.ErrDeadlineExceeded // the one error that TLS goes on after
		}
		if w.ahead == nil {
			return w.Conn.Read(b)
		}
		n, err := w.Conn.Read(w.ahead[:cap(w.ahead)])
		if n == 0 {
			return 0, err
		}
		w.unread = w.ahead[:n]
	}
	n := copy(b, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

func (w *wire) Write(record []byte) (int, error) {
	last := w.owed.Add(-int64(len(record))) <= 0
	if w.held == nil {
		if last {
			return w.Conn.Write(record)
		}
		w.held = w.buffers.Get(2 * bufpool.Large)
	}
	if w.held = append(w.held, record...); !last && len(w.held) < bufpool.Large {
		return len(record), nil
	}
	_, err := w.Conn.Write(w.held)
	w.buffers.Put(w.held)
	if w.held = nil; err != nil {
		return 0, err
	}
	return len(record), nil
}
