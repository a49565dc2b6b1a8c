package config_test

import (
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/config"
)

func TestHTTPPorts(t *testing.T) {
	if h := loadText(t, standalone, "").HTTP; h.Admin.Address() != ":8080" || !h.Admin.Optional || h.Metrics.Enabled {
		t.Errorf("the defaults are %+v", h)
	}
	h := loadText(t, standalone+"admin.commandURL=/a/b/\nmetricsProvider.className=x.PrometheusMetricsProvider\nmetricsProvider.httpHost=::1",
		"-Dzookeeper.admin.serverPort=9").HTTP
	if h.Admin.Port != 9 || h.Admin.Optional || h.CommandURL != "/a/b" || !h.Metrics.Enabled || h.Metrics.Address() != "[::1]:7000" {
		t.Errorf("got %+v", h)
	}
	loadText(t, standalone+"admin.enableServer=false\nadmin.forceHttps=true", "")
	for line, want := range map[string]string{
		"admin.forceHttps=true":     "does not implement TLS",
		"admin.needClientAuth=true": "does not implement TLS",
		"admin.commandURL=/{x}":     "expected a path",
		"admin.commandURL=/metrics": "expected a path",
		"metricsProvider.className=x.PrometheusMetricsProvider\nmetricsProvider.httpsPort=1": "does not implement TLS",
	} {
		if _, err := config.Parse(standalone+line, nil, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
