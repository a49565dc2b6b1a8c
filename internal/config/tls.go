package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/keystore"
	"github.com/gozk/gozk/quorum/membership"
)

// TLS holds the ssl.* or the ssl.quorum.* keys.
type TLS struct {
	KeyStore, TrustStore   keystore.Store
	ClientAuth             string // none, want or need
	MinVersion, MaxVersion uint16
	CipherSuites           []uint16 // nil for Go's choice
	// VerifyHost checks a dialled server's name and, with VerifyClientHost, a caller's.
	VerifyHost, VerifyClientHost bool
	CRL, OCSP                    bool
	Reload                       bool
	// Unified lets a port take both TLS and plain text.
	Unified bool
}

const clientTLSPrefix, quorumTLSPrefix = "ssl.", "ssl.quorum."

func defaultTLS(verifyClientHost bool) TLS {
	return TLS{
		ClientAuth: "need", MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS13,
		VerifyHost: true, VerifyClientHost: verifyClientHost, Reload: true,
	}
}

// ServesTLS reports whether some client port takes TLS.
func (s *Security) ServesTLS() bool { return s.SecureClientAddress != "" || s.ClientTLS.Unified }

// PeersUseTLS reports whether the peer ports take TLS.
func (c *Config) PeersUseTLS() bool { return c.Members != nil && (c.SSLQuorum || c.QuorumTLS.Unified) }

func (l *loader) tlsKeys(prefix string, t *TLS) []key {
	keys := []key{
		{prefix + "clientAuth", anywhere, oneOf(&t.ClientAuth, "none", "want", "need", "")},
		{prefix + "hostnameVerification", anywhere, boolean(&t.VerifyHost)},
		{prefix + "clientHostnameVerification", anywhere, boolean(&t.VerifyClientHost)},
		{prefix + "crl", anywhere, boolean(&t.CRL)},
		{prefix + "ocsp", anywhere, boolean(&t.OCSP)},
		{prefix + "protocol", anywhere, oneOf(new(string), "tls", "tlsv1.2", "tlsv1.3")},
		{prefix + "enabledProtocols", anywhere, text(new(string))},
		{prefix + "ciphersuites", anywhere, text(new(string))},
		{prefix + "handshakeDetectionTimeoutMillis", anywhere, value{}},
		{prefix + "allowReverseDnsLookup", anywhere, lacking("reverse DNS lookups, whose answer the caller controls", "false")},
	}
	add := func(name string, store *keystore.Store) {
		keys = append(keys,
			key{name + ".location", anywhere, text(&store.Path)},
			key{name + ".password", anywhere, secret(&store.Password)},
			key{name + ".passwordPath", anywhere, text(&store.PasswordPath)},
			key{name + ".type", anywhere, oneOf(new(string), "pem", "pkcs12", "jks", "")})
	}
	add(prefix+"keyStore", &t.KeyStore)
	add(prefix+"trustStore", &t.TrustStore)
	return keys
}

// settleSecurePort runs before the plain port is settled.
func (l *loader) settleSecurePort() {
	if l.has("secureClientPortAddress") && !l.has("secureClientPort") {
		l.fail("secureClientPortAddress", "expected secureClientPort to be set as well")
	}
	if l.secure.Port >= 0 {
		if l.secure.Wildcard() {
			l.secure.Host = ""
		}
		l.SecureClientAddress = net.JoinHostPort(l.secure.Host, strconv.Itoa(l.secure.Port))
	}
}

func (l *loader) checkSecurePort(others ...membership.Endpoint) {
	for _, other := range others {
		if l.secure.Port > 0 && l.secure.Overlaps(other) {
			l.fail("secureClientPort", "clashes with the %v", other)
		}
	}
}

func (l *loader) settleTLS(prefix string, t *TLS, inUse bool, switches string) {
	if !inUse {
		if location := l.given[prefix+"keyStore.location"]; location.value != "" {
			l.warn(location, "has no effect without %s", switches)
		}
		return
	}
	if t.KeyStore.Path == "" {
		l.fail(prefix+"keyStore.location", "is not set; %s needs this server's key and certificate", switches)
	}
	if t.TrustStore.Path == "" && (t.ClientAuth != "none" || prefix == quorumTLSPrefix) {
		l.fail(prefix+"trustStore.location", "is not set; expected the certificates that vouch for the other side")
	}
	if err := l.chooseVersions(prefix, t); err != nil {
		l.fail(prefix+"enabledProtocols", "%v", err)
	} else if err := l.chooseSuites(l.given[prefix+"ciphersuites"], t); err != nil {
		l.fail(prefix+"ciphersuites", "%v", err)
	}
}

func (l *loader) chooseVersions(prefix string, t *TLS) error {
	enabled := l.given[prefix+"enabledProtocols"]
	if enabled.value == "" {
		switch protocol := l.given[prefix+"protocol"].value; {
		case strings.EqualFold(protocol, "TLSv1.2"):
			t.MaxVersion = tls.VersionTLS12
		case strings.EqualFold(protocol, "TLSv1.3") && prefix == clientTLSPrefix: // Apache's peer ports keep both
			t.MinVersion = tls.VersionTLS13
		}
		return nil
	}
	var versions []uint16
	for _, name := range splitList(enabled.value) {
		switch name {
		case "TLSv1.2":
			versions = append(versions, tls.VersionTLS12)
		case "TLSv1.3":
			versions = append(versions, tls.VersionTLS13)
		case "TLSv1", "TLSv1.1":
			l.warn(enabled, "%s is never offered", name)
		default:
			return fmt.Errorf("expected TLSv1.2 or TLSv1.3, found %.80q", name)
		}
	}
	if versions == nil {
		return errors.New("expected TLSv1.2 or TLSv1.3 in the list")
	}
	t.MinVersion, t.MaxVersion = slices.Min(versions), slices.Max(versions)
	return nil
}

// chooseSuites also drops a protocol version for which no suite is listed.
func (l *loader) chooseSuites(listed entry, t *TLS) error {
	if listed.value == "" {
		return nil
	}
	known := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	var versions []uint16
	for _, name := range splitList(listed.value) {
		i := slices.IndexFunc(known, func(suite *tls.CipherSuite) bool { return suite.Name == name })
		if i < 0 || strings.Contains(name, "RC4") || strings.Contains(name, "3DES") {
			l.warn(listed, "gozk does not offer %.80q", name)
		} else if version := slices.Max(known[i].SupportedVersions); t.MinVersion <= version && version <= t.MaxVersion {
			t.CipherSuites, versions = append(t.CipherSuites, known[i].ID), append(versions, version)
		}
	}
	if versions == nil {
		return errors.New("lists no suite that gozk offers in the enabled protocols")
	}
	t.MinVersion, t.MaxVersion = slices.Min(versions), slices.Max(versions)
	if t.MaxVersion == tls.VersionTLS13 && !slices.Contains(t.CipherSuites, tls.TLS_AES_128_GCM_SHA256) {
		const reason = "in TLS 1.3 gozk picks TLS_AES_128_GCM_SHA256 if the other side offers it, "
		if t.MaxVersion = t.MinVersion; t.MaxVersion != tls.VersionTLS12 {
			return errors.New(reason + "so list that too, or a TLS 1.2 suite")
		}
		l.warn(listed, reason+"so only TLS 1.2 is enabled")
	}
	return nil
}
