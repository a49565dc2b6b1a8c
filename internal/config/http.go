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
	Admin, Metrics HTTPPort
	// CommandURL is the path under which the AdminServer's commands are.
	CommandURL       string
	SnapshotEnabled  bool
	SnapshotInterval time.Duration // the least between two snapshot commands
}

// An HTTPPort is one listener. An empty Host means all interfaces.
type HTTPPort struct {
	Enabled bool
	Host    string
	Port    int
	// Optional is set if nobody asked for this port, so a server runs without it.
	Optional bool
}

// Address returns host:port.
func (p HTTPPort) Address() string { return net.JoinHostPort(p.Host, strconv.Itoa(p.Port)) }

func defaultHTTP() HTTP {
	return HTTP{
		Admin: HTTPPort{Enabled: true, Port: 8080, Optional: true}, Metrics: HTTPPort{Port: 7000},
		CommandURL: "/commands", SnapshotEnabled: true, SnapshotInterval: 5 * time.Minute,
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
	h.Admin.Optional = !l.has("admin.enableServer") && !l.has("admin.serverPort") && !l.has("admin.serverAddress")
	if l.Path == "" && l.myID == nil { // there is no zoo.cfg
		h.Admin.Host = cmp.Or(h.Admin.Host, "127.0.0.1")
	}
	for _, name := range l.givenNames() {
		adminTLS := name == "admin.forceHttps" || name == "admin.needClientAuth" || name == "admin.portUnification"
		metricsTLS := name == "metricsProvider.httpsPort" || strings.HasPrefix(name, "metricsProvider.ssl.")
		if adminTLS && h.Admin.Enabled || metricsTLS && h.Metrics.Enabled {
			if err := lacking("TLS on its HTTP ports", "false").set(l.given[name]); err != nil {
				l.fail(name, "%v", err)
			}
		}
	}
}
