// Package client is a raw, pipelining connection to one ZooKeeper server. It
// does nothing by itself: no pings, no reconnection, no goroutine.
//
// One request at a time:
//
//	conn, err := client.Dial(ctx, addr, client.NewSession(30*time.Second))
//	defer conn.Close()
//	reply, err := conn.Do(protocol.Op{Code: protocol.OpGetData, Path: []byte("/a")})
//	// err is a broken connection; reply.Code is the server's verdict.
//	events := conn.TakeEvents() // those that came before the reply
//
// Many at a time: [Conn.Send] each, [Conn.Flush], then [Conn.Next] for every
// reply and event. One goroutine may send and flush while another calls Next.
//
// The same session on another connection:
//
//	conn, err = client.Dial(ctx, otherAddr, conn.Resume())
package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/internal/rawsock"
	"github.com/gozk/gozk/internal/tlsbatch"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const defaultTimeout = 30 * time.Second

// A Conn is a connection that has completed its handshake.
type Conn struct {
	// Session is the server's side of the handshake.
	Session protocol.Handshake
	// Timeout bounds each wait on the socket. It starts at 30 seconds.
	Timeout time.Duration

	socket net.Conn
	out    []byte
	xid    int32

	in       []byte
	inStart  int // where the unread part of in begins
	readSize int
	lastZxid protocol.Zxid
	events   []Event
}

// NewSession returns the handshake that asks for a new session. Set its
// ReadOnly or LastZxid as needed.
func NewSession(timeout time.Duration) protocol.Handshake {
	return protocol.Handshake{
		TimeoutMs:   int32(timeout.Milliseconds()),
		Password:    make([]byte, protocol.PasswordSize),
		HasReadOnly: true,
	}
}

// Resume returns the handshake that continues this session from the last zxid
// that it has seen. It works after Close too.
func (c *Conn) Resume() protocol.Handshake {
	hello := c.Session
	hello.LastZxid = c.lastZxid
	return hello
}

// Dial connects and sends hello as it is. If the server rejects the session,
// the error is [protocol.ErrSessionExpired]. The context bounds only the dial
// and the handshake.
func Dial(ctx context.Context, addr string, hello protocol.Handshake) (*Conn, error) {
	return Dialer{}.Dial(ctx, addr, hello)
}

// A Dialer says how to reach servers. The zero value uses plain TCP.
type Dialer struct{ TLS *tls.Config }

func (d Dialer) open(ctx context.Context, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	socket, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	if socket = rawsock.Wrap(socket); d.TLS == nil {
		return socket, nil
	}
	settings := d.TLS.Clone()
	if settings.ServerName == "" {
		settings.ServerName, _, _ = net.SplitHostPort(addr) // the dial has parsed it
	}
	secured := tlsbatch.New(tls.Client, socket, settings, new(bufpool.Pool))
	if err := secured.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, err
	}
	return secured, nil
}

// Dial is the package's [Dial] by way of d.
func (d Dialer) Dial(ctx context.Context, addr string, hello protocol.Handshake) (*Conn, error) {
	socket, err := d.open(ctx, addr)
	if err != nil {
		return nil, err
	}
	c := &Conn{Timeout: defaultTimeout, socket: socket, lastZxid: hello.LastZxid}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	err = c.handshake(hello)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("handshake with %s: %w", addr, err)
	}
	return c, nil
}

func (c *Conn) handshake(hello protocol.Handshake) error {
	c.out = hello.AppendRequest(c.out)
	if err := c.Flush(); err != nil {
		return err
	}
	payload, err := c.readFrame()
	if err != nil {
		return err
	}
	if err := c.Session.DecodeReply(append([]byte(nil), payload...)); err != nil {
		return err
	}
	if c.Session.Session == 0 {
		return protocol.ErrSessionExpired
	}
	return nil
}

// Send buffers a request under the next xid, which it returns. Xids count from 1.
func (c *Conn) Send(op protocol.Opcode, body []byte) int32 {
	c.xid = NextXid(c.xid)
	c.SendXid(c.xid, op, body)
	return c.xid
}

// NextXid returns the xid that Send uses after xid.
func NextXid(xid int32) int32 { return max(xid+1, 1) }

// SendXid buffers a request under an xid that the caller chooses.
func (c *Conn) SendXid(xid int32, op protocol.Opcode, body []byte) {
	out, mark := protocol.BeginRequest(c.out, xid, op)
	c.out = jute.EndBuffer(append(out, body...), mark)
}

// SendRaw buffers bytes as they are, with no framing.
func (c *Conn) SendRaw(b []byte) { c.out = append(c.out, b...) }

// Flush writes the buffered requests. It blocks while the server does not read,
// as a server may when much of its output is unread.
func (c *Conn) Flush() error {
	if len(c.out) == 0 {
		return nil
	}
	err := c.socket.SetWriteDeadline(time.Now().Add(c.Timeout))
	if err == nil {
		_, err = c.socket.Write(c.out)
	}
	c.out = c.out[:0]
	return err
}

// Close drops the connection and leaves the session to expire or be resumed.
// Any goroutine may call it, to interrupt a wait.
func (c *Conn) Close() error { return c.socket.Close() }

// CloseSession ends the session, then the connection.
func (c *Conn) CloseSession() error {
	reply, err := c.Call(protocol.OpCloseSession, nil)
	return errors.Join(err, reply.Err(), c.Close())
}
