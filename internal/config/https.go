package config

import "strings"

const metricsTLSPrefix = "metricsProvider.ssl."

// httpsSwitches reach the Config only in combination.
type httpsSwitches struct {
	adminForced, adminUnified, adminNeedsCertificate bool
	metricsNeedCertificate, metricsWantCertificate   bool
}

func (l *loader) httpsKeys() []key {
	s := &l.https
	keys := []key{
		{"admin.forceHttps", anywhere, boolean(&s.adminForced)},
		{"admin.portUnification", anywhere, boolean(&s.adminUnified)},
		{"admin.needClientAuth", anywhere, boolean(&s.adminNeedsCertificate)},
		{"metricsProvider.httpsPort", inFile, port(&l.HTTP.SecureMetrics.Port)},
		{metricsTLSPrefix + "need.client.auth", inFile, boolean(&s.metricsNeedCertificate)},
		{metricsTLSPrefix + "want.client.auth", inFile, boolean(&s.metricsWantCertificate)},
	}
	for _, k := range l.tlsKeys(metricsTLSPrefix, &l.HTTP.MetricsTLS) {
		if strings.Contains(k.name, "Store.") || strings.HasSuffix(k.name, ".enabledProtocols") || strings.HasSuffix(k.name, ".ciphersuites") {
			keys = append(keys, key{k.name, inFile, k.value})
		}
	}
	return keys
}

func (l *loader) adminUsesTLS() bool {
	return l.HTTP.Admin.Enabled && (l.https.adminForced || l.https.adminUnified)
}

// settleAdminTLS takes the peers' stores, as Apache does.
func (l *loader) settleAdminTLS() {
	h, s := &l.HTTP, l.https
	if !l.adminUsesTLS() {
		if s.adminNeedsCertificate && h.Admin.Enabled {
			l.fail("admin.needClientAuth", "expected admin.forceHttps=true as well")
		}
		return
	}
	h.Admin.Secure, h.Admin.Unified, h.Admin.Optional = true, !s.adminForced, false
	h.AdminTLS = l.QuorumTLS
	h.AdminTLS.VerifyClientHost, h.AdminTLS.ClientAuth = false, "none"
	if s.adminNeedsCertificate {
		h.AdminTLS.ClientAuth = "need"
		if h.Admin.Unified {
			l.warn(l.given["admin.needClientAuth"], "DOES NOT stop requests in plain text, which admin.portUnification allows")
		}
	}
}

// settleMetricsTLS opens a plain port beside the secure one only if httpPort asks for it.
func (l *loader) settleMetricsTLS() {
	plain, secure, t := &l.HTTP.Metrics, &l.HTTP.SecureMetrics, &l.HTTP.MetricsTLS
	secure.Enabled, secure.Host = plain.Enabled && l.has("metricsProvider.httpsPort"), plain.Host
	if secure.Enabled {
		both := l.has("metricsProvider.httpPort")
		secure.Unified = both && plain.Port == secure.Port
		plain.Enabled = both && !secure.Unified
	} else if plain.Enabled && l.given[metricsTLSPrefix+"keyStore.location"].value != "" {
		l.fail(metricsTLSPrefix+"keyStore.location", "expected metricsProvider.httpsPort to be set as well")
		return
	}
	switch {
	case l.https.metricsNeedCertificate:
	case l.https.metricsWantCertificate && t.TrustStore.Path != "":
		t.ClientAuth = "want"
	default:
		t.ClientAuth = "none"
	}
	l.settleTLS(metricsTLSPrefix, t, secure.Enabled, "metricsProvider.httpsPort")
}
