// Package revocation asks a certificate's issuer whether it has been revoked,
// at the addresses that the certificate names.
package revocation

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ocsp"
	"golang.org/x/sync/singleflight"
)

const (
	fetchTimeout = 4 * time.Second
	maxAnswer    = 64 << 20
	// freshFor is how long an answer is used before its source is asked again.
	freshFor = 30 * time.Second
	// clockSkew is how far an issuer's clock may be from this one, as in Java.
	clockSkew = 15 * time.Minute
)

// A Checker caches answers. The zero value is ready.
type Checker struct {
	fetches singleflight.Group
	mu      sync.Mutex
	answers map[string]answer
}

// An answer is a source's list of revoked serial numbers, or why it has none.
type answer struct {
	revoked map[string]bool
	err     error
	fetched time.Time
	expires time.Time // zero if the source does not say
}

func (a answer) usable() bool {
	return a.err == nil && !a.fetched.IsZero() && time.Now().Before(a.expires)
}

// Check fails unless some source vouches for the certificate. It tries the
// OCSP responders, if asked to, and then the CRLs.
func (c *Checker) Check(certificate, issuer *x509.Certificate, useOCSP bool) error {
	serial := certificate.SerialNumber.String()
	var sources []func() answer
	for _, url := range certificate.OCSPServer {
		if useOCSP {
			sources = append(sources, c.cached(issuer, url+" "+serial, func() answer { return askResponder(url, certificate, issuer) }))
		}
	}
	for _, url := range certificate.CRLDistributionPoints {
		sources = append(sources, c.cached(issuer, fmt.Sprint(url, " ", certificate.IsCA), func() answer { return readList(url, issuer, certificate.IsCA) }))
	}
	problem := errors.New("it names no CRL or responder to ask")
	for _, source := range sources {
		a := source()
		if a.revoked[serial] {
			return fmt.Errorf("the certificate of %q is revoked", certificate.Subject)
		}
		if problem = a.err; problem == nil {
			return nil
		}
	}
	return fmt.Errorf("cannot tell whether the certificate of %q is revoked: %w", certificate.Subject, problem)
}

// cached keeps to an answer that has not expired while its source is down.
func (c *Checker) cached(issuer *x509.Certificate, key string, fetch func() answer) func() answer {
	key += string(issuer.RawSubjectPublicKeyInfo)
	refresh := func() answer {
		c.mu.Lock()
		known := c.answers[key]
		c.mu.Unlock()
		if known.usable() && time.Since(known.fetched) < freshFor {
			return known
		}
		a := fetch()
		if a.fetched = time.Now(); a.err == nil && a.expires.IsZero() {
			a.expires = a.fetched.Add(freshFor)
		} else if a.err == nil && !a.usable() {
			a.err = errors.New("the issuer's answer is out of date")
		}
		if a.err != nil && known.usable() {
			known.fetched = a.fetched
			a = known
		}
		c.store(key, a)
		return a
	}
	return func() answer {
		a, _, _ := c.fetches.Do(key, func() (any, error) { return refresh(), nil })
		return a.(answer)
	}
}

func (c *Checker) store(key string, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[string]answer{}
	}
	maps.DeleteFunc(c.answers, func(_ string, old answer) bool { return !old.usable() })
	c.answers[key] = a
}

func readList(url string, issuer *x509.Certificate, forAuthority bool) answer {
	data, err := fetch(http.MethodGet, url, nil)
	if err != nil {
		return answer{err: err}
	}
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	list, err := x509.ParseRevocationList(data)
	if err == nil {
		err = cmp.Or(list.CheckSignatureFrom(issuer), checkScope(list, url, forAuthority))
	}
	if err != nil {
		return answer{err: fmt.Errorf("the CRL at %s: %w", url, err)}
	}
	a := answer{revoked: map[string]bool{}, expires: list.NextUpdate}
	for _, entry := range list.RevokedCertificateEntries {
		a.revoked[entry.SerialNumber.String()] = true
	}
	return a
}

func askResponder(url string, certificate, issuer *x509.Certificate) answer {
	request, err := ocsp.CreateRequest(certificate, issuer, nil)
	if err != nil {
		return answer{err: err}
	}
	data, err := fetch(http.MethodPost, url, request)
	if err != nil {
		return answer{err: err}
	}
	response, err := ocsp.ParseResponseForCert(data, certificate, issuer)
	switch {
	case err != nil:
	case !mayRespond(response.Certificate, issuer):
		err = errors.New("the issuer has not authorised its signer")
	case response.Status == ocsp.Unknown:
		err = errors.New("it does not know the certificate")
	case response.NextUpdate.IsZero() && time.Since(response.ThisUpdate) > clockSkew:
		err = errors.New("its answer is out of date")
	case time.Until(response.ThisUpdate) > clockSkew:
		err = errors.New("its answer is dated in the future")
	default:
		return answer{revoked: map[string]bool{certificate.SerialNumber.String(): response.Status == ocsp.Revoked}, expires: response.NextUpdate}
	}
	return answer{err: fmt.Errorf("the OCSP responder %s: %w", url, err)}
}

// mayRespond keeps any other certificate of the issuer's from vouching for itself.
func mayRespond(delegate, issuer *x509.Certificate) bool {
	return delegate == nil || delegate.Equal(issuer) ||
		slices.Contains(delegate.ExtKeyUsage, x509.ExtKeyUsageOCSPSigning) && time.Now().Before(delegate.NotAfter)
}

func fetch(method, url string, ocspRequest []byte) ([]byte, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(ocspRequest))
	if err != nil {
		return nil, err
	}
	if request.Close = true; ocspRequest != nil {
		request.Header.Set("Content-Type", "application/ocsp-request")
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
}
