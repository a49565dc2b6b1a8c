// Package tlsconn puts TLS on connections, from the stores and rules of a config.
package tlsconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/internal/config"
)

// Revocation says whether a certificate still stands.
type Revocation interface {
	Check(certificate, issuer *x509.Certificate, useOCSP bool) error
}

// An Endpoint is this server's side of TLS, towards clients or towards peers.
type Endpoint struct {
	settings   config.TLS
	revocation Revocation
	log        zerolog.Logger
	buffers    bufpool.Pool

	mu       sync.Mutex
	material material
	files    []fs.FileInfo // as they were when last read
}

type material struct {
	own     *tls.Certificate
	trusted *x509.CertPool
}

// Open reads the stores.
func Open(settings config.TLS, revocation Revocation, log zerolog.Logger) (*Endpoint, error) {
	if (settings.CRL || settings.OCSP) && revocation == nil {
		return nil, errors.New("only the gozk command checks revocation")
	}
	e := &Endpoint{settings: settings, revocation: revocation, log: log}
	e.files = e.statFiles()
	return e, e.load()
}

func (e *Endpoint) load() (err error) {
	next := material{trusted: x509.NewCertPool()} // a nil pool would mean the system's
	if next.own, err = e.settings.KeyStore.Key(); err != nil {
		return err
	}
	if e.settings.TrustStore.Path != "" {
		trust, err := e.settings.TrustStore.Trusted()
		if err != nil {
			return err
		}
		next.trusted = trust.Pool
		if trust.LeavesOutAnIssuer {
			e.log.Warn().Str("trustStore", e.settings.TrustStore.Path).
				Msg("this PKCS12 trust store holds a key, whose issuer is not trusted; to trust it, use a store with no key")
		}
	}
	e.material = next
	return nil
}

func (e *Endpoint) statFiles() (files []fs.FileInfo) {
	key, trust := e.settings.KeyStore, e.settings.TrustStore
	for _, path := range []string{key.Path, key.PasswordPath, trust.Path, trust.PasswordPath} {
		if path != "" {
			info, _ := os.Stat(path)
			files = append(files, info)
		}
	}
	return files
}

func unchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// current looks at the files for each handshake, which costs little beside it.
func (e *Endpoint) current() material {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.settings.Reload {
		return e.material
	}
	if files := e.statFiles(); !slices.EqualFunc(files, e.files, unchanged) {
		e.files = files
		if err := e.load(); err != nil {
			e.log.Error().Err(err).Msg("keeping the previous certificates")
		} else {
			e.log.Info().Str("keyStore", e.settings.KeyStore.Path).Time("expires", e.material.own.Leaf.NotAfter).Msg("reloaded the certificates")
		}
	}
	return e.material
}

// tlsConfig leaves all checks of the other side to verify, in either direction.
func (e *Endpoint) tlsConfig(usage x509.ExtKeyUsage, checkHost func(*x509.Certificate) error) *tls.Config {
	m := e.current()
	c := &tls.Config{
		Certificates:         []tls.Certificate{*m.own},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return m.own, nil },
		ClientCAs:            m.trusted,
		MinVersion:           e.settings.MinVersion,
		MaxVersion:           e.settings.MaxVersion,
		CipherSuites:         e.settings.CipherSuites,
		// A resumed session would skip a new trust store.
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true,
		VerifyConnection:            func(state tls.ConnectionState) error { return e.verify(state, m.trusted, usage, checkHost) },
	}
	switch e.settings.ClientAuth {
	case "none":
	case "want":
		c.ClientAuth = tls.RequestClientCert
	default:
		c.ClientAuth = tls.RequireAnyClientCert
	}
	return c
}
