package keystore

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

func decodePKCS12(data []byte, password string, withKey bool) (contents, error) {
	trusted, trustErr := pkcs12.DecodeTrustStore(data, password)
	if trustErr == nil {
		return contents{certificates: trusted}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	switch {
	case err == nil && withKey:
		return contents{key: key, certificates: append(others, first)}, nil
	case err == nil:
		return contents{key: key, certificates: append(others, first)}.withoutIssuers()
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return contents{}, errors.New("wrong password")
	case !withKey:
		err = trustErr
	}
	return contents{}, fmt.Errorf("expected PEM, JKS or PKCS12: %w", err)
}

// withoutIssuers drops a key's chain but for its own certificate, which is all
// that Java trusts of it. The library does not show which certificates are marked
// as trusted, but an issuer that is also an entry of its own is there twice.
func (c contents) withoutIssuers() (contents, error) {
	pair, err := c.pair()
	if err != nil {
		return contents{}, err
	}
	for _, issuer := range pair.Certificate[1:] {
		isIssuer := func(certificate *x509.Certificate) bool { return bytes.Equal(certificate.Raw, issuer) }
		i := slices.IndexFunc(c.certificates, isIssuer)
		c.certificates = slices.Delete(c.certificates, i, i+1)
		c.lostIssuer = c.lostIssuer || !slices.ContainsFunc(c.certificates, isIssuer)
	}
	return c, nil
}

func decodeJKS(data []byte, password string, withKey bool) (found contents, err error) {
	store := jks.New(jks.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return found, fmt.Errorf("wrong password, or a damaged file: %w", err)
	}
	for _, alias := range store.Aliases() {
		chain, _ := store.GetPrivateKeyEntryCertificateChain(alias)
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
			chain = []jks.Certificate{trusted.Certificate}
		} else if !withKey {
			chain = chain[:min(len(chain), 1)] // Java trusts a key's own certificate, not its issuers
		} else if found.key == nil {
			entry, err := store.GetPrivateKeyEntry(alias, []byte(password))
			if err != nil {
				return found, fmt.Errorf("the key %q must have the store's password: %w", alias, err)
			}
			if found.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey); err != nil {
				return found, err
			}
		}
		for _, link := range chain {
			if err := found.add(link.Content); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func decodePEM(data []byte, password string, withKey bool) (found contents, err error) {
	for block, rest := pem.Decode(data); block != nil && err == nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			err = found.add(block.Bytes)
		} else if withKey && found.key == nil && strings.HasSuffix(block.Type, "PRIVATE KEY") {
			found.key, err = decodePEMKey(block, password)
		}
	}
	return found, err
}

func decodePEMKey(block *pem.Block, password string) (any, error) {
	switch {
	case block.Headers["DEK-Info"] != "":
		return nil, errors.New("its key has OpenSSL's old encryption; convert it with openssl pkcs8 -topk8")
	case block.Type == "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(block.Bytes)
	case block.Type != "ENCRYPTED PRIVATE KEY":
		return x509.ParsePKCS8PrivateKey(block.Bytes)
	case password == "":
		return nil, errors.New("its key is encrypted, and no password is set")
	}
	key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password))
	if err != nil {
		return nil, fmt.Errorf("wrong password, or a key that is not encrypted with PBES2: %w", err)
	}
	return key, nil
}

func (c *contents) add(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		c.certificates = append(c.certificates, certificate)
	}
	return err
}
