package config

import (
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/sasl"
)

// Security says how clients and peers prove who they are. The files that it
// names are read when a server starts.
type Security struct {
	SecureClientAddress  string // host:port, or "" for none
	ClientTLS, QuorumTLS TLS
	SSLQuorum            bool
	X509SuperUser        string

	// Schemes are those that an auth request or enforce.auth may name.
	Schemes []string
	// RequiredSchemes, if any, are those of which a client must have one.
	RequiredSchemes []string
	DigestHash      crypto.Hash
	EnsembleNames   []string

	JAASFile, Krb5Conf string
	// SASLSection is the JAAS section for clients, or "" for Server if there is one.
	SASLSection       string
	SASLNames         sasl.Names
	SASLSuperUsers    []string
	SASLSuperPassword string
	AllowFailedSASL   bool
	NoDigestMD5       bool
	QuorumSASL        QuorumSASL

	Audit bool
}

// QuorumSASL holds the quorum.auth.* keys.
type QuorumSASL struct {
	Enabled, LearnerRequires, ServerRequires bool
	LearnerSection, ServerSection            string
	ServicePrincipal                         string
}

func defaultSecurity() Security {
	return Security{
		ClientTLS: defaultTLS(false), QuorumTLS: defaultTLS(true), Schemes: []string{"ip", "digest"}, DigestHash: crypto.SHA1,
		QuorumSASL: QuorumSASL{LearnerSection: "QuorumLearner", ServerSection: "QuorumServer", ServicePrincipal: "zkquorum/localhost"},
	}
}

// ProvedSchemes returns the schemes besides digest whose identities an ACL may name.
func (s *Security) ProvedSchemes() []string {
	return slices.DeleteFunc(slices.Clone(s.Schemes), func(scheme string) bool { return scheme != "sasl" && scheme != "x509" })
}

// securityKeys are listed among the settings only if they are given.
func (l *loader) securityKeys() []key {
	quorum := &l.QuorumSASL
	keys := slices.Concat(l.tlsKeys(clientTLSPrefix, &l.ClientTLS), l.tlsKeys(quorumTLSPrefix, &l.QuorumTLS), l.httpsKeys(), []key{
		{"secureClientPort", inFile, port(&l.secure.Port)},
		{"secureClientPortAddress", inFile, host(&l.secure.Host)},
		{"client.portUnification", anywhere, boolean(&l.ClientTLS.Unified)},
		{"client.certReload", anywhere, boolean(&l.ClientTLS.Reload)},
		{"X509AuthenticationProvider.superUser", anywhere, text(&l.X509SuperUser)},
		{"sslQuorum", inFile, boolean(&l.SSLQuorum)},
		{"portUnification", inFile, boolean(&l.QuorumTLS.Unified)},
		{"sslQuorumReloadCertFiles", inFile, boolean(&l.QuorumTLS.Reload)},

		{"authProvider.*", anywhere, value{set: l.addProvider}},
		{"DigestAuthenticationProvider.digestAlg", anywhere, digestAlgorithm(&l.DigestHash)},
		{"DigestAuthenticationProvider.enabled", anywhere, boolean(&l.digestScheme)},
		{"ensembleAuthName", anywhere, list(&l.EnsembleNames)},
		{"enforce.auth.enabled", anywhere, boolean(&l.enforceAuth)},
		{"enforce.auth.schemes", anywhere, list(&l.RequiredSchemes)},
		{"sessionRequireClientSASLAuth", anywhere, boolean(&l.requireSASL)},
		{"audit.enable", anywhere, boolean(&l.Audit)},

		{"java.security.auth.login.config", bareFlag, jaasPath(&l.JAASFile)},
		{"java.security.krb5.conf", bareFlag, text(&l.Krb5Conf)},
		{"sasl.serverconfig", anywhere, text(&l.SASLSection)},
		{"fips-mode", anywhere, boolean(&l.NoDigestMD5)},
		{"allowSaslFailedClients", anywhere, boolean(&l.AllowFailedSASL)},
		{"superUser", anywhere, value{l.addSuperUser, func() string { return l.given["superUser"].value }}},
		{"superUser.*", anywhere, value{set: l.addSuperUser}},
		{"SASLAuthenticationProvider.superPassword", anywhere, secret(&l.SASLSuperPassword)},
		{"kerberos.removeHostFromPrincipal", anywhere, l.exactlyTrue(&l.SASLNames.RemoveHost)},
		{"kerberos.removeRealmFromPrincipal", anywhere, l.exactlyTrue(&l.SASLNames.RemoveRealm)},
		{"security.auth_to_local", anywhere, value{l.setRules, func() string { return l.given["security.auth_to_local"].value }}},

		{"quorum.auth.enableSasl", inFile, boolean(&quorum.Enabled)},
		{"quorum.auth.learnerRequireSasl", inFile, boolean(&quorum.LearnerRequires)},
		{"quorum.auth.serverRequireSasl", inFile, boolean(&quorum.ServerRequires)},
		{"quorum.auth.learner.saslLoginContext", inFile, text(&quorum.LearnerSection)},
		{"quorum.auth.server.saslLoginContext", inFile, text(&quorum.ServerSection)},
		{"quorum.auth.kerberos.servicePrincipal", inFile, text(&quorum.ServicePrincipal)},
	})
	for i, k := range keys {
		keys[i].get = func() string {
			if k.get == nil || !l.has(k.name) {
				return ""
			}
			return k.get()
		}
	}
	return keys
}

func (l *loader) addProvider(e entry) error {
	for class, scheme := range map[string]string{"IP": "ip", "Digest": "digest", "SASL": "sasl", "X509": "x509", "Ensemble": "ensemble"} {
		if e.value == "org.apache.zookeeper.server.auth."+class+"AuthenticationProvider" {
			l.providers = append(l.providers, scheme)
			return nil
		}
	}
	return lacking("authentication providers other than ZooKeeper's IP, Digest, SASL, X509 and Ensemble").set(e)
}

func (l *loader) addSuperUser(e entry) error {
	if e.value != "" {
		l.SASLSuperUsers = append(l.SASLSuperUsers, e.value)
	}
	return nil
}

func (l *loader) setRules(e entry) (err error) {
	l.SASLNames.Rules, err = sasl.ParseRules(e.value)
	return err
}

func (l *loader) settleSecurity() {
	l.settleMisplaced()
	l.settleTLS(clientTLSPrefix, &l.ClientTLS, l.ServesTLS(), "secureClientPort or client.portUnification")
	l.settleTLS(quorumTLSPrefix, &l.QuorumTLS, l.PeersUseTLS() || l.adminUsesTLS(),
		"sslQuorum or portUnification in an ensemble, or TLS on the admin port")
	l.settleSchemes()
	switch quorum := l.QuorumSASL; {
	case quorum.ServerRequires && !quorum.LearnerRequires:
		l.fail("quorum.auth.serverRequireSasl", "expected quorum.auth.learnerRequireSasl=true as well")
	case quorum.LearnerRequires && !quorum.Enabled:
		l.fail("quorum.auth.learnerRequireSasl", "expected quorum.auth.enableSasl=true as well")
	}
}

func (l *loader) settleSchemes() {
	if !l.digestScheme {
		l.Schemes = []string{"ip"}
	}
	if l.ServesTLS() {
		l.Schemes = append(l.Schemes, "x509")
	}
	l.Schemes = append(l.Schemes, l.providers...)
	if l.EnsembleNames != nil && !slices.Contains(l.Schemes, "ensemble") {
		l.fail("ensembleAuthName", "expected an authProvider.* key that names EnsembleAuthenticationProvider")
	}
	blamed := "enforce.auth.schemes"
	switch {
	case l.requireSASL:
		l.RequiredSchemes, blamed = []string{"sasl"}, "sessionRequireClientSASLAuth"
	case l.enforceAuth && l.RequiredSchemes == nil:
		l.fail(blamed, "is not set; enforce.auth.enabled needs a list such as sasl,x509")
	case !l.enforceAuth && l.RequiredSchemes != nil:
		l.warn(l.given[blamed], "has no effect without enforce.auth.enabled=true")
		l.RequiredSchemes = nil
	}
	for _, scheme := range l.RequiredSchemes {
		if !slices.Contains(l.Schemes, scheme) {
			l.fail(blamed, "needs the scheme %.80q, which no authProvider.* key provides", scheme)
		}
	}
}

// exactlyTrue follows Apache, since a guess would change who a principal is.
func (l *loader) exactlyTrue(p *bool) value {
	return l.switchedBy(p, map[bool]string{true: "true", false: "false"})
}

// jaasPath drops the = by which Java ignores other files, and a file: prefix.
func jaasPath(p *string) value {
	return value{func(e entry) error {
		if *p = strings.TrimPrefix(strings.TrimPrefix(e.value, "="), "file:"); *p == "" && e.value != "" {
			return errors.New("expected a path")
		}
		return nil
	}, text(p).get}
}

func digestAlgorithm(p *crypto.Hash) value {
	return value{func(e entry) error {
		plain := strings.NewReplacer("-", "").Replace
		for _, hash := range []crypto.Hash{
			crypto.SHA1, crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA512_224, crypto.SHA512_256,
			crypto.SHA3_224, crypto.SHA3_256, crypto.SHA3_384, crypto.SHA3_512,
		} {
			if strings.EqualFold(plain(e.value), plain(hash.String())) {
				*p = hash
				return nil
			}
		}
		return fmt.Errorf("expected SHA1, or a SHA-2 or SHA-3 name such as SHA-256 or SHA3-256, found %.80q", e.value)
	}, func() string { return p.String() }}
}
