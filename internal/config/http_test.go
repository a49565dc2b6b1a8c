package config_test

import (
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/config"
)

const provider = "metricsProvider.className=x.PrometheusMetricsProvider\n"

func TestHTTPPorts(t *testing.T) {
	if h := loadText(t, standalone, "").HTTP; h.Admin.Address() != ":8080" || h.Admin.Optional || h.Metrics.Enabled {
		t.Errorf("the defaults are %+v", h)
	}
	h := loadText(t, standalone+"admin.commandURL=/a/b/\nmetricsProvider.className=x.PrometheusMetricsProvider\nmetricsProvider.httpHost=::1",
		"-Dzookeeper.admin.serverPort=9").HTTP
	if h.Admin.Port != 9 || h.Admin.Optional || h.CommandURL != "/a/b" || !h.Metrics.Enabled || h.Metrics.Address() != "[::1]:7000" {
		t.Errorf("got %+v", h)
	}
	loadText(t, standalone+"admin.enableServer=false\nadmin.forceHttps=true", "")
	for line, want := range map[string]string{
		"admin.forceHttps=true":                  "ssl.quorum.keyStore.location: is not set",
		"admin.needClientAuth=true":              "expected admin.forceHttps",
		"zookeeper.admin.forceHttps=true":        "asks for protection",
		"admin.commandURL=/{x}":                  "expected a path",
		"admin.commandURL=/metrics":              "expected a path",
		provider + "metricsProvider.httpsPort=1": "metricsProvider.ssl.keyStore.location: is not set",
		provider + "metricsProvider.httpsPort=1\nmetricsProvider.ssl.keyStore.location=k": "metricsProvider.ssl.trustStore.location: is not set",
		provider + "metricsProvider.ssl.keyStore.location=k":                              "expected metricsProvider.httpsPort",
		provider + "metricsProvider.ssl.crl=true":                                         "does not implement",
	} {
		if _, err := config.Parse(standalone+line, nil, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
