package revocation

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"math/big"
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

func TestResponseDates(t *testing.T) {
	ca, now := testca.New(t), time.Now()
	bob := ca.Issue("bob")
	for _, test := range []struct {
		this, next time.Time
		want       string
	}{
		{now, time.Time{}, "<nil>"},
		{now.Add(-time.Hour), now.Add(time.Hour), "<nil>"},
		{now.Add(-time.Hour), time.Time{}, "out of date"},
		{now.Add(time.Hour), now.Add(2 * time.Hour), "in the future"},
	} {
		template := ocsp.Response{SerialNumber: bob.Certificate.SerialNumber, ThisUpdate: test.this, NextUpdate: test.next}
		response, err := ocsp.CreateResponse(ca.Certificate, ca.Certificate, template, ca.Key)
		if err != nil {
			t.Fatal(err)
		}
		bob.Certificate.OCSPServer = []string{serve(t, response).URL}
		if got := fmt.Sprint(new(Checker).Check(bob.Certificate, ca.Certificate, true)); !strings.HasSuffix(got, test.want) {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestListScopes(t *testing.T) {
	ca := testca.New(t)
	bob := ca.Issue("bob")
	lists := make(chan []byte, 1)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(<-lists) }))
	defer web.Close()
	bob.Certificate.CRLDistributionPoints = []string{web.URL}
	der := func(tag byte, content string) string { return string([]byte{tag, byte(len(content))}) + content }
	at := func(url string) string { return der(0xa0, der(0xa0, der(0x86, url))) }
	extension := func(id int, critical bool, value string) pkix.Extension {
		return pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, id}, Critical: critical, Value: []byte(value)}
	}
	point := func(fields string) pkix.Extension { return extension(28, true, der(0x30, fields)) }
	for _, test := range []struct {
		extension pkix.Extension
		want      string
	}{
		{extension(99, false, der(5, "")), "<nil>"},
		{extension(99, true, der(5, "")), "unknown critical extension"},
		{extension(27, false, der(2, "\x01")), "delta CRL"},
		{point(at(web.URL)), "<nil>"},
		{point(at(web.URL) + der(0x81, "\xff")), "<nil>"},
		{point(der(0x81, "\xff")), "<nil>"},
		{point(at(web.URL + "/other")), "another location"},
		{point(der(0xa0, der(0xa1, der(0x30, "")))), "another location"},
		{point(der(0x82, "\xff")), "another kind"},
		{point(at(web.URL) + der(0x83, "\x06\x40")), "only some reasons"},
		{point(der(0x84, "\xff")), "indirect"},
	} {
		list, err := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
			Number: big.NewInt(2), ThisUpdate: time.Now(), NextUpdate: time.Now().Add(time.Hour), ExtraExtensions: []pkix.Extension{test.extension},
		}, ca.Certificate, ca.Key)
		if err != nil {
			t.Fatal(err)
		}
		lists <- list
		if got := fmt.Sprint(new(Checker).Check(bob.Certificate, ca.Certificate, false)); !strings.Contains(got, test.want) {
			t.Errorf("%x: got %s, want %s", test.extension.Value, got, test.want)
		}
	}
}
