package keystore

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/gozk/gozk/internal/testca"
)

const password = "hunter2"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// encodings returns a store in each format, with the issuer before the leaf.
func encodings(t *testing.T, key any, leaf, issuer *x509.Certificate) map[string][]byte {
	block := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	store, stored := jks.New(), bytes.Buffer{}
	entry := jks.PrivateKeyEntry{
		PrivateKey:       must(x509.MarshalPKCS8PrivateKey(key)),
		CertificateChain: []jks.Certificate{{Type: "X509", Content: issuer.Raw}, {Type: "X509", Content: leaf.Raw}},
	}
	if store.SetPrivateKeyEntry("key", entry, []byte(password)) != nil || store.Store(&stored, []byte(password)) != nil {
		t.Fatal("cannot write a JKS store")
	}
	return map[string][]byte{
		"JKS":    stored.Bytes(),
		"PKCS12": must(pkcs12.Modern.Encode(key, issuer, []*x509.Certificate{leaf}, password)),
		"PEM": slices.Concat(block("CERTIFICATE", issuer.Raw), block("CERTIFICATE", leaf.Raw),
			block("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(key, []byte(password), nil)))),
	}
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "store")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, store Store, want string) {
	t.Helper()
	if _, err := store.Key(); err == nil || !strings.Contains(err.Error(), store.Path+": "+want) || strings.Contains(err.Error(), password) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestFormats(t *testing.T) {
	ca := testca.New(t)
	own := ca.Issue("own")
	for format, data := range encodings(t, own.Key, own.Certificate, ca.Certificate) {
		store := Store{Path: write(t, data), PasswordPath: write(t, []byte(password+"\n"))}
		if pair := must(store.Key()); !pair.Leaf.Equal(own.Certificate) || len(pair.Certificate) != 2 {
			t.Errorf("%s: got %v in a chain of %d", format, pair.Leaf.Subject, len(pair.Certificate))
		}
		if _, err := own.Certificate.Verify(x509.VerifyOptions{Roots: must(store.Trusted()).Pool}); err != nil {
			t.Errorf("%s: %v", format, err)
		}
		wantError(t, Store{Path: store.Path, Password: password + "x"}, "wrong password")
		wantError(t, Store{Path: write(t, data[:len(data)/2]), Password: password}, "")
	}
	for _, data := range encodings(t, ca.Issue("other").Key, own.Certificate, ca.Certificate) {
		wantError(t, Store{Path: write(t, data), Password: password}, "its private key does not match its certificate")
	}
	wantError(t, Store{Path: ca.TrustStore}, "it holds no RSA")
	wantError(t, Store{Path: write(t, nil)}, "expected PEM, JKS or PKCS12")
}

func TestAKeyInAPKCS12TrustStoreDoesNotVouchForItsIssuer(t *testing.T) {
	ca := testca.New(t)
	own, stranger := ca.Issue("own"), ca.Issue("stranger")
	for copies := 1; copies <= 2; copies++ {
		data := must(pkcs12.Modern.Encode(own.Key, own.Certificate, slices.Repeat([]*x509.Certificate{ca.Certificate}, copies), password))
		trust := must(Store{Path: write(t, data), Password: password}.Trusted())
		_, err := stranger.Certificate.Verify(x509.VerifyOptions{Roots: trust.Pool})
		if trusted := copies == 2; (err == nil) != trusted || trust.LeavesOutAnIssuer == trusted {
			t.Errorf("with the issuer there %d times: %v", copies, err)
		}
	}
}

func TestDamagedEncryptedKey(t *testing.T) {
	type encryptedKey struct {
		Scheme struct {
			ID         asn1.ObjectIdentifier
			Parameters struct{ Derivation, Cipher pkix.AlgorithmIdentifier }
		}
		Data []byte
	}
	for _, damage := range []func(*encryptedKey){
		func(k *encryptedKey) { k.Data = k.Data[1:] },
		func(k *encryptedKey) {
			k.Scheme.Parameters.Cipher.Parameters = asn1.RawValue{Tag: asn1.TagOctetString, Bytes: []byte("short")}
		},
	} {
		var key encryptedKey
		must(asn1.Unmarshal(must(pkcs8.MarshalPrivateKey(testca.New(t).Key, []byte(password), nil)), &key))
		damage(&key)
		data := pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: must(asn1.Marshal(key))})
		wantError(t, Store{Path: write(t, data), Password: password}, "its encrypted content is damaged")
	}
}
