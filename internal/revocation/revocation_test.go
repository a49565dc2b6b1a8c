package revocation

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ocsp"

	"github.com/gozk/gozk/internal/testca"
)

// serve answers every request with body, or with an error if that is nil.
func serve(t *testing.T, body []byte) *httptest.Server {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if body == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(body)
	}))
	t.Cleanup(web.Close)
	return web
}

func TestSources(t *testing.T) {
	ca, later := testca.New(t), time.Now().Add(time.Hour)
	bob := ca.Issue("bob")
	delegate := ca.Issue("responder", func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageOCSPSigning} })
	status := func(status int, signer *testca.Identity) []byte {
		template := ocsp.Response{Status: status, SerialNumber: bob.Certificate.SerialNumber, NextUpdate: later}
		if signer != ca {
			template.Certificate = signer.Certificate
		}
		response, err := ocsp.CreateResponse(ca.Certificate, signer.Certificate, template, signer.Key)
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	for name, test := range map[string]struct {
		ocsp, crl []byte
		want      string
	}{
		"not listed":       {nil, ca.CRL(later, delegate), "<nil>"},
		"listed":           {nil, ca.CRL(later, bob), `the certificate of "CN=bob" is revoked`},
		"stale list":       {nil, ca.CRL(time.Now().Add(-time.Minute)), "cannot tell"},
		"forged list":      {nil, testca.New(t).CRL(later), "cannot tell"},
		"no answer":        {nil, nil, "cannot tell"},
		"good":             {status(ocsp.Good, ca), nil, "<nil>"},
		"good by delegate": {status(ocsp.Good, delegate), nil, "<nil>"},
		"good by itself":   {status(ocsp.Good, bob), nil, "cannot tell"},
		"unknown":          {status(ocsp.Unknown, ca), nil, "cannot tell"},
		"revoked":          {status(ocsp.Revoked, ca), ca.CRL(later), `the certificate of "CN=bob" is revoked`},
	} {
		responder, list := serve(t, test.ocsp), serve(t, test.crl)
		bob.Certificate.OCSPServer, bob.Certificate.CRLDistributionPoints = []string{responder.URL}, []string{list.URL}
		var checker Checker
		for _, source := range []string{"fetched", "cached"} {
			if got := fmt.Sprint(checker.Check(bob.Certificate, ca.Certificate, true)); !strings.HasPrefix(got, test.want) {
				t.Errorf("%s, %s: got %s, want %s", name, source, got, test.want)
			}
		}
	}
}
