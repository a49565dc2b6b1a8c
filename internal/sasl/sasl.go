// Package sasl describes a SASL mechanism, implements DIGEST-MD5, and maps
// principals to ACL ids. No mechanism wraps the traffic that follows it.
package sasl

import "net/netip"

// MaxToken is the size of the largest token, enough for a ticket with many groups.
const MaxToken = 128 << 10

// A Step takes the other side's token and returns the reply. It must not be
// called again once it is done or has failed. A client's first token is nil.
type Step func(token []byte) (reply []byte, done bool, err error)

// A Server checks who clients are.
type Server interface {
	// Accept starts an exchange. Just before it is done, it passes the name
	// that the client has proved to admit, whose error fails it.
	Accept(remote netip.Addr, admit func(name string) error) Step
}

// A Client proves this server's name to others.
type Client interface {
	Initiate(host string) Step
	Close()
}

// A KerberosLogin says where a principal's keys are.
type KerberosLogin struct {
	Principal, Keytab string
	Krb5Conf          string // "" for the system's
}

// Kerberos makes the two sides of the GSSAPI mechanism.
type Kerberos interface {
	Server(KerberosLogin) (server Server, defaultRealm string, err error)
	// Client asks for tickets to service, in which _HOST stands for the host.
	Client(login KerberosLogin, service string) (Client, error)
}
