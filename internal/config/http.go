package config

import (
	"cmp"
	"errors"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// HTTP says which HTTP ports to open.
type HTTP struct {
	Admin, Metrics, SecureMetrics HTTPPort
	AdminTLS, MetricsTLS          TLS
	// CommandURL is the path under which the AdminServer's commands are.
	CommandURL                      string
	SnapshotEnabled, RestoreEnabled bool
	// SnapshotInterval is the least time between two snapshots, or two restores.
	SnapshotInterval time.Duration
}

// An HTTPPort is one listener. An empty Host means all interfaces.
type HTTPPort struct {
	Enabled bool
	Host    string
	Port    int
	// Optional is set if there is no zoo.cfg and nobody asked for this port, so a server runs without it.
	Optional bool
	// Secure is set if the port takes TLS, and Unified if it takes plain text too.
	Secure, Unified bool
}

// TakesTLS reports whether the port is open, and for TLS.
func (p HTTPPort) TakesTLS() bool { return p.Enabled && p.Secure }

// Address returns host:port.
func (p HTTPPort) Address() string { return net.JoinHostPort(p.Host, strconv.Itoa(p.Port)) }

func defaultHTTP() HTTP {
	return HTTP{
		Admin: HTTPPort{Enabled: true, Port: 8080}, Metrics: HTTPPort{Port: 7000},
		SecureMetrics: HTTPPort{Secure: true}, MetricsTLS: defaultTLS(false),
		CommandURL: "/commands", SnapshotEnabled: true, RestoreEnabled: true, SnapshotInterval: 5 * time.Minute,
	}
}

func (l *loader) httpKeys() []key {
	h := &l.HTTP
	return []key{
		{"admin.enableServer", anywhere, boolean(&h.Admin.Enabled)},
		{"admin.serverAddress", anywhere, host(&h.Admin.Host)},
		{"admin.serverPort", anywhere, port(&h.Admin.Port)},
		{"admin.commandURL", anywhere, commandURL(&h.CommandURL)},
		{"admin.snapshot.enabled", anywhere, boolean(&h.SnapshotEnabled)},
		{"admin.restore.enabled", anywhere, boolean(&h.RestoreEnabled)},
		{"admin.rateLimiterIntervalInMS", anywhere, milliseconds(&h.SnapshotInterval, 0, math.MaxInt32)},
		{"metricsProvider.className", inFile, l.metricsProvider(&h.Metrics.Enabled)},
		{"metricsProvider.httpHost", inFile, host(&h.Metrics.Host)},
		{"metricsProvider.httpPort", inFile, port(&h.Metrics.Port)},
	}
}

var urlPath = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

func commandURL(p *string) value {
	return value{
		set: func(e entry) error {
			*p = strings.TrimSuffix(e.value, "/")
			if first, _, _ := strings.Cut(strings.TrimPrefix(*p, "/"), "/"); !urlPath.MatchString(*p) || first == "metrics" || first == "console" {
				return errors.New("expected a path such as /commands, outside /metrics and /console")
			}
			return nil
		},
		get: func() string { return *p },
	}
}

func (l *loader) metricsProvider(prometheus *bool) value {
	var class string
	return value{
		set: func(e entry) error {
			class, *prometheus = e.value, strings.HasSuffix(e.value, ".PrometheusMetricsProvider")
			if !*prometheus && !strings.HasSuffix(class, ".DefaultMetricsProvider") && !strings.HasSuffix(class, ".NullMetricsProvider") {
				l.warn(e, "has no effect: gozk runs no Java class, and knows only PrometheusMetricsProvider")
			}
			return nil
		},
		get: func() string { return class },
	}
}

func (l *loader) settleHTTP() {
	h := &l.HTTP
	if l.Path == "" && l.myID == nil { // there is no zoo.cfg
		h.Admin.Optional = !l.has("admin.enableServer") && !l.has("admin.serverPort") && !l.has("admin.serverAddress")
		h.Admin.Host = cmp.Or(h.Admin.Host, "127.0.0.1")
	}
	l.settleAdminTLS()
	l.settleMetricsTLS()
}
