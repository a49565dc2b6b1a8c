package config

import (
	"fmt"
	"slices"
	"strings"
)

// A misplacedKey asks for protection in a place where it has no effect.
type misplacedKey struct {
	entry
	name, advice string
}

// misplace reports a known key that is in the wrong place.
func (l *loader) misplace(e entry, name, format string, args ...any) {
	if asksForProtection(name, e.value) {
		l.misplaced = append(l.misplaced, misplacedKey{e, name, fmt.Sprintf(format, args...)})
	} else {
		l.warn(e, format, args...)
	}
}

// asksForProtection leaves out stores and providers: where one of those is
// needed, its absence stops the start anyway.
func asksForProtection(name, value string) bool {
	const names = `secureClientPort sslQuorum sessionRequireClientSASLAuth enforce.auth.enabled enforce.auth.schemes
		quorum.auth.enableSasl quorum.auth.learnerRequireSasl quorum.auth.serverRequireSasl
		admin.forceHttps admin.needClientAuth metricsProvider.httpsPort
		ensembleAuthName fips-mode audit.enable enforceQuota
		ssl.clientAuth ssl.hostnameVerification ssl.clientHostnameVerification ssl.crl ssl.ocsp
		ssl.protocol ssl.enabledProtocols ssl.ciphersuites`
	return slices.Contains(strings.Fields(names), strings.Replace(name, quorumTLSPrefix, clientTLSPrefix, 1)) &&
		!slices.Contains([]string{"", "false", "none"}, strings.ToLower(value))
}

// settleMisplaced forgives a key that is also in the right place, with the same value.
func (l *loader) settleMisplaced() {
	for _, m := range l.misplaced {
		if strings.EqualFold(l.given[m.name].value, m.value) {
			l.warn(m.entry, "%s", m.advice)
		} else {
			l.failAt(m.entry, "asks for protection, but %s", m.advice)
		}
	}
}
