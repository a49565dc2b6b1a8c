package session

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// proof is a connection's progress in authenticating. Only Feed uses it.
type proof struct {
	// satisfied is set once the connection has a required scheme, or needs none.
	satisfied  bool
	saslStep   sasl.Step
	saslName   string
	saslOver   bool
	saslFailed bool
}

// ProveCertificate adds the identity of a verified certificate, before the first Feed.
func (c *Conn) ProveCertificate(subject string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.addIdentities(auth.CertificateIdentities(c.hub.Config, subject))
}

// guard answers a SASL request, and any other that comes before the
// authentication that is required. It reports whether it did.
func (c *Conn) guard(r *request) (answered bool) {
	switch {
	case r.op == protocol.OpSASL:
		c.stepSASL(r)
	case r.op == protocol.OpAuth, c.checkRequired():
		return false
	default:
		c.out = protocol.ReplyHeader{Xid: r.xid, Code: protocol.ErrAuthRequired}.Append(c.out)
		c.closeLocked(fmt.Errorf("a request came before authentication by one of %v", c.hub.Config.RequiredSchemes))
	}
	c.stats.answered(r, r.arrived)
	return true
}

func (c *Conn) checkRequired() bool {
	required := c.hub.Config.RequiredSchemes
	c.satisfied = len(required) == 0 ||
		slices.ContainsFunc(c.who, func(i protocol.Identity) bool { return slices.Contains(required, i.Scheme) })
	return c.satisfied
}

// stepSASL answers with no token if SASL is not set up, and the client goes on.
func (c *Conn) stepSASL(r *request) {
	d := jute.NewDecoder(r.body)
	token := d.Buffer()
	if token == nil {
		c.closeLocked(errors.New("a SASL request has no token"))
		return
	}
	header, reply := protocol.ReplyHeader{Xid: r.xid}, []byte(nil)
	if c.hub.SASL != nil {
		var err error
		if reply, err = c.exchange(token); err != nil {
			reply, header.Code = nil, c.failSASL(fmt.Errorf("SASL: %w", err))
		}
	}
	b, mark := header.Begin(c.out)
	c.out = jute.EndBuffer(jute.AppendBuffer(b, reply), mark) // even a failure has its body
}

func (c *Conn) exchange(token []byte) ([]byte, error) {
	switch {
	case c.saslOver:
		return nil, errors.New("the connection has had its one exchange")
	case len(token) > sasl.MaxToken:
		return nil, fmt.Errorf("a token is over %d bytes", sasl.MaxToken)
	case c.saslStep == nil:
		remote, _ := netip.ParseAddr(c.address())
		c.saslStep = c.hub.SASL.Accept(remote, func(name string) error { c.saslName = name; return nil })
	}
	// A mechanism may take a while, so it runs with no lock.
	c.mu.Unlock()
	if c.readsTree {
		c.readsTree = false
		c.hub.State.RUnlock()
	}
	reply, done, err := c.saslStep(token)
	c.mu.Lock()
	if done || err != nil {
		c.saslStep, c.saslOver = nil, true
	}
	if done {
		err = c.addIdentities(auth.SASLIdentities(c.hub.Config, c.hub.SASLNames.ID(c.saslName)))
	}
	return reply, err
}

func (c *Conn) failSASL(cause error) protocol.Code {
	switch cfg := c.hub.Config; {
	case slices.Contains(cfg.RequiredSchemes, "sasl"):
		c.closeLocked(cause)
		return protocol.ErrAuthRequired
	case !cfg.AllowFailedSASL:
		c.closeLocked(cause)
		return protocol.ErrAuthFailed
	case !c.saslFailed:
		c.saslFailed, c.saslOver = true, true
		c.hub.Log.Warn().Err(cause).Str("client", c.address()).Msg("keeping a connection, as allowSaslFailedClients asks")
	}
	return protocol.OK
}

// address returns the client's IP address.
func (c *Conn) address() string {
	if i := slices.IndexFunc(c.who, func(i protocol.Identity) bool { return i.Scheme == "ip" }); i >= 0 {
		return c.who[i].ID
	}
	return ""
}
