package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/internal/tlsconn"
)

// proofTimeout bounds a TLS handshake, and a SASL exchange.
const proofTimeout = 10 * time.Second

// A Guard says what servers must prove to each other. The zero value asks nothing.
type Guard struct {
	// TLS is set if the ports take TLS.
	TLS                  *tlsconn.Endpoint
	DialTLS, AcceptPlain bool

	// Prover is set if this server authenticates itself, and Checker if it lets others.
	Prover      sasl.Client
	Checker     sasl.Server
	RequireSASL bool
	// HostPrincipals admits only names of the form service/host@REALM, for a member's host.
	HostPrincipals bool
}

// Guarded are sockets on which a network applies a guard.
type Guarded struct {
	Sockets
	Guard Guard
}

// bounded runs an exchange that ends with the context or at the timeout.
func bounded(ctx context.Context, conn net.Conn, exchange func() error) error {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(proofTimeout))
	err := exchange()
	_ = conn.SetDeadline(time.Time{})
	return err
}

// connect dials a server, sends the hello if there is one, and proves who this is.
func (n *Network) connect(ctx context.Context, addresses []string, hello []byte) (net.Conn, error) {
	conn, address, err := n.dial(ctx, addresses)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	err = bounded(ctx, conn, func() error {
		if n.guard.DialTLS {
			secured := n.guard.TLS.Wrap(conn)
			if err := secured.Connect(ctx, host); err != nil {
				return err
			}
			conn = secured
		}
		if hello != nil {
			if _, err := conn.Write(hello); err != nil {
				return err
			}
		}
		if n.guard.Prover == nil {
			return nil
		}
		return prove(conn, n.guard.Prover.Initiate(host))
	})
	if err != nil {
		conn.Close()
		if ctx.Err() == nil && (n.guard.DialTLS || n.guard.Prover != nil) {
			n.Log.Warn().Err(err).Str("remote", address).Msg("cannot secure a connection to a peer")
		}
		return nil, err
	}
	return conn, nil
}

// acceptTLS returns the connection to use in place of conn.
func (n *Network) acceptTLS(conn net.Conn) (net.Conn, error) {
	if n.guard.TLS == nil {
		return conn, nil
	}
	ctx, cancel := context.WithTimeout(n.ctx, proofTimeout)
	defer cancel()
	secured := n.guard.TLS.Wrap(conn)
	return secured, bounded(n.ctx, conn, func() error { return secured.Accept(ctx, n.guard.AcceptPlain, n.memberHosts()) })
}

// acceptSASL returns the connection to use in place of conn.
func (n *Network) acceptSASL(conn net.Conn) (net.Conn, error) {
	if n.guard.Checker == nil {
		return conn, nil
	}
	err := bounded(n.ctx, conn, func() (err error) {
		var offered bool
		switch conn, offered = offersSASL(conn); {
		case offered:
			return check(conn, n.guard.Checker.Accept(tlsconn.RemoteIP(conn), n.admitPrincipal))
		case n.guard.RequireSASL:
			return errors.New("it offers no credentials, and quorum.auth.serverRequireSasl is set")
		}
		return nil
	})
	return conn, err
}

func (n *Network) admitPrincipal(name string) error {
	_, host, _, ok := sasl.SplitPrincipal(name)
	isHost := func(member string) bool { return strings.EqualFold(member, host) }
	if n.guard.HostPrincipals && (!ok || host == "" || !slices.ContainsFunc(n.memberHosts(), isHost)) {
		return fmt.Errorf("the principal %.200q does not name a member's host", name)
	}
	return nil
}

func (n *Network) memberHosts() (hosts []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	addresses := electionAddresses(n.self)
	for _, c := range n.voters {
		if c.member {
			addresses = append(addresses, c.addresses...)
		}
	}
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address)
		hosts = append(hosts, host)
	}
	return hosts
}
