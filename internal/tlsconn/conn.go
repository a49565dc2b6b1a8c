package tlsconn

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/tlsbatch"
)

// handshakeRecord begins every TLS connection, and none of ZooKeeper's protocols.
const handshakeRecord = 0x16

// A Conn is a socket that carries TLS once Accept or Connect has succeeded. Until
// then it may only be closed or given deadlines. Closing it never blocks.
type Conn struct {
	net.Conn
	endpoint *Endpoint
	stream   net.Conn
}

// Wrap does no I/O.
func (e *Endpoint) Wrap(socket net.Conn) *Conn { return &Conn{Conn: socket, endpoint: e} }

// Accept runs the server's side of the handshake. With allowPlain, a caller
// may also do without. The likely hosts are tried against a wildcard certificate.
func (c *Conn) Accept(ctx context.Context, allowPlain bool, likelyHosts []string) error {
	first, socket, err := accept.Peek(c.Conn, 1)
	switch {
	case err != nil:
		return err
	case first[0] != handshakeRecord && allowPlain:
		c.stream = socket
		return nil
	case first[0] != handshakeRecord:
		return errors.New("plain text on a TLS port")
	}
	return c.handshake(ctx, tls.Server, socket, c.endpoint.tlsConfig(x509.ExtKeyUsageClientAuth, func(caller *x509.Certificate) error {
		if s := c.endpoint.settings; !s.VerifyHost || !s.VerifyClientHost {
			return nil
		}
		return checkCaller(ctx, caller, RemoteIP(c), likelyHosts)
	}))
}

// Connect runs the client's side of the handshake with host.
func (c *Conn) Connect(ctx context.Context, host string) error {
	settings := c.endpoint.tlsConfig(x509.ExtKeyUsageServerAuth, func(server *x509.Certificate) error {
		if !c.endpoint.settings.VerifyHost {
			return nil
		}
		return checkDialled(server, host, RemoteIP(c))
	})
	settings.ServerName = host
	return c.handshake(ctx, tls.Client, c.Conn, settings)
}

func (c *Conn) handshake(ctx context.Context, side func(net.Conn, *tls.Config) *tls.Conn, socket net.Conn, settings *tls.Config) error {
	secured := tlsbatch.New(side, socket, settings, &c.endpoint.buffers)
	if err := secured.HandshakeContext(ctx); err != nil {
		return fmt.Errorf("TLS handshake: %w", err)
	}
	c.stream = secured
	return nil
}

// Subject returns the name in the other side's verified certificate, if it sent one.
func (c *Conn) Subject() (name string, ok bool) {
	if secured, ok := c.stream.(*tlsbatch.Conn); ok {
		if chain := secured.ConnectionState().PeerCertificates; len(chain) > 0 {
			return distinguishedName(chain[0].RawSubject)
		}
	}
	return "", false
}

func (c *Conn) Read(b []byte) (int, error) { return c.stream.Read(b) }

func (c *Conn) Write(b []byte) (int, error) { return c.stream.Write(b) }

// CloseWrite tells the other side that nothing more will come.
func (c *Conn) CloseWrite() error { return accept.CloseWrite(c.stream) }
