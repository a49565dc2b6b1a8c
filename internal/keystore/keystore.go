// Package keystore reads key and trust stores in PEM, PKCS12 and JKS. The
// content decides the format, since keytool writes PKCS12 into files named .jks.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Store is a file and the way to its password.
type Store struct {
	Path     string
	Password string
	// PasswordPath, if set, names a file that holds the password.
	PasswordPath string
}

// contents are a store's certificates, and its first key if that was asked for.
type contents struct {
	key          any
	certificates []*x509.Certificate
	lostIssuer   bool
}

// Key returns the store's private key with its certificate chain.
func (s Store) Key() (*tls.Certificate, error) {
	found, err := s.read(true)
	var pair *tls.Certificate
	if err == nil {
		pair, err = found.pair()
	}
	if err != nil {
		return nil, fmt.Errorf("key store %s: %w", s.Path, err)
	}
	return pair, nil
}

// Trust is what a trust store vouches for.
type Trust struct {
	Pool *x509.CertPool
	// LeavesOutAnIssuer marks a PKCS12 store that holds a key's issuer once, so that
	// Pool lacks it. Java would trust it if it were an entry of its own.
	LeavesOutAnIssuer bool
}

// Trusted returns the store's certificates.
func (s Store) Trusted() (Trust, error) {
	found, err := s.read(false)
	if err != nil {
		return Trust{}, fmt.Errorf("trust store %s: %w", s.Path, err)
	}
	pool := x509.NewCertPool()
	for _, certificate := range found.certificates {
		pool.AddCert(certificate)
	}
	return Trust{Pool: pool, LeavesOutAnIssuer: found.lostIssuer}, nil
}

func (s Store) read(withKey bool) (found contents, err error) {
	// The libraries hand a file's IV and lengths to ciphers unchecked.
	defer func() {
		if recover() != nil {
			found, err = contents{}, errors.New("its encrypted content is damaged")
		}
	}()
	password := s.Password
	if s.PasswordPath != "" {
		text, err := os.ReadFile(s.PasswordPath)
		if err != nil {
			return contents{}, err
		}
		password = strings.TrimSuffix(strings.TrimSuffix(string(text), "\n"), "\r")
	}
	data, err := os.ReadFile(s.Path)
	if err != nil {
		return contents{}, err
	}
	decode := decodePKCS12
	switch {
	case bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")):
		decode = decodeJKS
	case bytes.Contains(data, []byte("-----BEGIN ")):
		decode = decodePEM
	}
	found, err = decode(data, password, withKey)
	if err == nil && len(found.certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	return found, err
}

// pair finds the key's certificate and then each issuer, in whatever order the
// store has them.
func (c contents) pair() (*tls.Certificate, error) {
	signer, ok := c.key.(crypto.Signer)
	if !ok {
		return nil, errors.New("it holds no RSA, EC or Ed25519 private key")
	}
	rest := slices.Clone(c.certificates)
	take := func(wanted func(*x509.Certificate) bool) (found *x509.Certificate) {
		if i := slices.IndexFunc(rest, wanted); i >= 0 {
			found = rest[i]
			rest = slices.DeleteFunc(rest, found.Equal)
		}
		return found
	}
	leaf := take(func(certificate *x509.Certificate) bool {
		public, ok := certificate.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if leaf == nil {
		return nil, errors.New("its private key does not match its certificate")
	}
	pair := &tls.Certificate{PrivateKey: signer, Leaf: leaf}
	for link := leaf; link != nil; {
		pair.Certificate = append(pair.Certificate, link.Raw)
		link = take(func(issuer *x509.Certificate) bool { return bytes.Equal(issuer.RawSubject, link.RawIssuer) })
	}
	return pair, nil
}
