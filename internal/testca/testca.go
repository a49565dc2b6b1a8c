// Package testca makes certificates for tests.
package testca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An Identity is a key and its certificate.
type Identity struct {
	Key         *ecdsa.PrivateKey
	Certificate *x509.Certificate
	// KeyStore and TrustStore are PEM files, with and without the key.
	KeyStore, TrustStore string

	t testing.TB
}

// New returns a certificate authority.
func New(t testing.TB) *Identity { return (&Identity{t: t}).Issue("authority", Authority) }

// Authority lets a certificate issue others.
func Authority(c *x509.Certificate) {
	c.IsCA, c.BasicConstraintsValid, c.KeyUsage = true, true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
}

// Issue signs a certificate for 127.0.0.1, after any changes to its template.
func (ca *Identity) Issue(name string, changes ...func(*x509.Certificate)) *Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ca.check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	for _, change := range changes {
		change(template)
	}
	issuer, signer := ca.Certificate, ca.Key
	if issuer == nil {
		issuer, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), signer)
	ca.check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	ca.check(err)

	dir := ca.t.TempDir()
	id := &Identity{Key: key, KeyStore: filepath.Join(dir, "key.pem"), TrustStore: filepath.Join(dir, "trust.pem"), t: ca.t}
	id.Certificate, err = x509.ParseCertificate(der)
	ca.check(err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	ca.check(os.WriteFile(id.TrustStore, public, 0o600))
	ca.check(os.WriteFile(id.KeyStore, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), public...), 0o600))
	return id
}

// CRL returns a revocation list that expires at the given time.
func (ca *Identity) CRL(expires time.Time, revoked ...*Identity) []byte {
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: expires.Add(-48 * time.Hour), NextUpdate: expires}
	for _, id := range revoked {
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries,
			x509.RevocationListEntry{SerialNumber: id.Certificate.SerialNumber, RevocationTime: list.ThisUpdate})
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, ca.Certificate, ca.Key)
	ca.check(err)
	return der
}

// Client returns the settings of a client that trusts ca and presents id, which may be nil.
func (ca *Identity) Client(id *Identity) *tls.Config {
	settings := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	settings.RootCAs.AddCert(ca.Certificate)
	if id != nil {
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &tls.Certificate{Certificate: [][]byte{id.Certificate.Raw}, PrivateKey: id.Key}, nil
		}
	}
	return settings
}

// Lines returns the zoo.cfg lines, under "ssl." or "ssl.quorum.", of a server
// that trusts ca and presents id.
func (ca *Identity) Lines(prefix string, id *Identity) []string {
	return []string{
		prefix + "keyStore.location=" + filepath.ToSlash(id.KeyStore),
		prefix + "trustStore.location=" + filepath.ToSlash(ca.TrustStore),
	}
}

func (ca *Identity) check(err error) {
	if err != nil {
		ca.t.Helper()
		ca.t.Fatal(err)
	}
}
