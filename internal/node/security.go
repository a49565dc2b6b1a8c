package node

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gozk/gozk/internal/jaas"
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/internal/tlsconn"
)

// ErrCredentials marks a start that failed because of a store, keytab or JAAS file.
var ErrCredentials = errors.New("cannot load the credentials")

// security is what the files that a config names come to.
type security struct {
	clientTLS, adminTLS, metricsTLS *tlsconn.Endpoint

	clientSASL sasl.Server
	names      sasl.Names
	peers      peer.Guard
}

// CheckCredentials reads the stores, keytabs and JAAS file as a start would. It opens no socket.
func CheckCredentials(options Options) error {
	_, err := loadSecurity(options)
	return err
}

func loadSecurity(options Options) (s security, err error) {
	cfg := options.Config
	if cfg.ServesTLS() {
		if s.clientTLS, err = tlsconn.Open(cfg.ClientTLS, options.Revocation, options.Log); err != nil {
			return s, err
		}
	}
	if cfg.PeersUseTLS() {
		s.peers.DialTLS, s.peers.AcceptPlain = cfg.SSLQuorum, cfg.QuorumTLS.Unified
		if s.peers.TLS, err = tlsconn.Open(cfg.QuorumTLS, options.Revocation, options.Log); err != nil {
			return s, err
		}
	}
	if web := cfg.HTTP; web.Admin.TakesTLS() {
		if s.adminTLS, err = tlsconn.Open(web.AdminTLS, options.Revocation, options.Log); err != nil {
			return s, err
		}
	}
	if web := cfg.HTTP; web.SecureMetrics.TakesTLS() {
		if s.metricsTLS, err = tlsconn.Open(web.MetricsTLS, options.Revocation, options.Log); err != nil {
			return s, err
		}
	}
	l := logins{cfg: cfg, kerberos: options.Kerberos}
	if cfg.JAASFile != "" {
		if l.file, err = jaas.Load(cfg.JAASFile); err != nil {
			return s, err
		}
	}
	s.names = cfg.SASLNames
	section := cmp.Or(cfg.SASLSection, "Server")
	if l.file[section] != nil || cfg.SASLSection != "" || slices.Equal(cfg.RequiredSchemes, []string{"sasl"}) {
		if s.clientSASL, s.names.DefaultRealm, err = l.server(section, sasl.ForClients(), cfg.SASLSuperPassword); err != nil {
			return s, err
		}
	} else if slices.Contains(cfg.Schemes, "sasl") {
		options.Log.Warn().Msg("no client can authenticate by SASL: there is no JAAS file with a Server section")
	}
	if cfg.Members != nil && cfg.QuorumSASL.Enabled {
		err = l.guardPeers(&s.peers)
	}
	return s, err
}
