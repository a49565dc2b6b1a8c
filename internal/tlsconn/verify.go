package tlsconn

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

func (e *Endpoint) verify(state tls.ConnectionState, trusted *x509.CertPool, usage x509.ExtKeyUsage, checkHost func(*x509.Certificate) error) error {
	// Go applies the list only up to TLS 1.2.
	if allowed := e.settings.CipherSuites; allowed != nil && !slices.Contains(allowed, state.CipherSuite) {
		return fmt.Errorf("%s is not among the ciphersuites", tls.CipherSuiteName(state.CipherSuite))
	}
	if len(state.PeerCertificates) == 0 {
		return nil // only from a client, where clientAuth allows it
	}
	leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(x509.VerifyOptions{Roots: trusted, Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{usage}})
	if err != nil {
		return fmt.Errorf("the certificate of %.200q: %w", leaf.Subject, err)
	}
	if chain := chains[0]; e.settings.CRL || e.settings.OCSP {
		for i, issuer := range chain[1:] {
			if err := e.revocation.Check(chain[i], issuer, e.settings.OCSP); err != nil {
				return err
			}
		}
	}
	return checkHost(withNames(leaf))
}

// withNames lets the common name stand in for missing alternative names, as
// Java does. ZooKeeper's own guide makes such certificates.
func withNames(certificate *x509.Certificate) *x509.Certificate {
	named := &x509.Certificate{DNSNames: certificate.DNSNames, IPAddresses: certificate.IPAddresses}
	if len(named.DNSNames)+len(named.IPAddresses) > 0 {
		return named
	}
	if ip := net.ParseIP(certificate.Subject.CommonName); ip != nil {
		named.IPAddresses = []net.IP{ip}
	} else {
		named.DNSNames = []string{certificate.Subject.CommonName}
	}
	return named
}

func wrongHost(certificate *x509.Certificate, host string) error {
	return fmt.Errorf("wrong host name: the certificate is for %q %v, not %s", certificate.DNSNames, certificate.IPAddresses, host)
}

// checkDialled accepts the name that was dialled, or the address that it gave.
func checkDialled(certificate *x509.Certificate, host string, remote netip.Addr) error {
	if certificate.VerifyHostname(host) != nil && certificate.VerifyHostname(remote.String()) != nil {
		return wrongHost(certificate, host)
	}
	return nil
}

// checkCaller accepts the caller's address, or a name that resolves to it. It
// never asks for an address's name, which is the caller's to choose.
func checkCaller(ctx context.Context, certificate *x509.Certificate, remote netip.Addr, likelyHosts []string) error {
	if certificate.VerifyHostname(remote.String()) == nil {
		return nil
	}
	for _, host := range slices.Concat(likelyHosts, certificate.DNSNames) {
		if strings.Contains(host, "*") || certificate.VerifyHostname(host) != nil {
			continue
		}
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.Unmap().WithZone("") == remote }) {
			return nil
		}
	}
	return wrongHost(certificate, remote.String())
}

// RemoteIP returns the address at the other end, which is invalid unless that is TCP.
func RemoteIP(conn net.Conn) netip.Addr {
	remote, _ := conn.RemoteAddr().(*net.TCPAddr)
	return remote.AddrPort().Addr().Unmap().WithZone("")
}
