package admin

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
)

// A summary's quantiles reach back to a scrape at least this long ago.
const quantileWindow = time.Minute

func newMetricsHandler(zk *server.Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector{zk: zk}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// A collector turns one report into metrics.
type collector struct {
	zk *server.Server

	mu           sync.Mutex
	older, newer server.Report
}

// Describe names nothing, since the metrics depend on the server's role.
func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	r := c.zk.Report()
	for _, m := range r.Metrics() {
		kind := prometheus.GaugeValue
		if m.Counter {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(describe(m.Name, m.Help, nil), kind, m.Value)
	}
	earlier := c.windowStart(r).Timings()
	for i, t := range r.Timings() {
		out <- summary(t, t.Since(earlier[i].Histogram))
	}
	for mode := replica.Down; mode <= replica.Observer; mode++ {
		value := 0.0
		if mode == r.Mode {
			value = 1
		}
		desc := describe("gozk_mode", "1 for the server's mode, and 0 for the others.", prometheus.Labels{"mode": mode.String()})
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	const requests, requestsHelp = "gozk_request_duration_seconds", "Time from taking a request to queueing its reply."
	out <- histogram(describe(requests, requestsHelp, prometheus.Labels{"kind": "read"}), &r.Traffic.Reads)
	out <- histogram(describe(requests, requestsHelp, prometheus.Labels{"kind": "write"}), &r.Traffic.Writes)
	out <- histogram(describe("gozk_fsync_duration_seconds", "Time to write and sync a batch of the log.", nil), &r.Syncs)
}

func (c *collector) windowStart(now *server.Report) *server.Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Uptime-c.newer.Uptime >= quantileWindow {
		c.older, c.newer = c.newer, *now
	}
	start := c.older
	return &start
}

func describe(name, help string, labels prometheus.Labels) *prometheus.Desc {
	return prometheus.NewDesc(name, help, nil, labels)
}

func summary(t server.Timing, recent *latency.Histogram) prometheus.Metric {
	quantiles := map[float64]float64{}
	for _, q := range []float64{0.5, 0.9, 0.99} {
		if quantiles[q] = latency.Milliseconds(recent.Quantile(q)); recent.Count() == 0 {
			quantiles[q] = math.NaN()
		}
	}
	return prometheus.MustNewConstSummary(describe(t.Name, t.Help, nil), uint64(t.Count()), latency.Milliseconds(t.Sum), quantiles)
}

func histogram(desc *prometheus.Desc, h *latency.Histogram) prometheus.Metric {
	buckets, below := map[float64]uint64{}, uint64(0)
	for i := range latency.Bounds {
		below += uint64(h.Counts[i])
		buckets[latency.Bound(i).Seconds()] = below
	}
	return prometheus.MustNewConstHistogram(desc, uint64(h.Count()), h.Sum.Seconds(), buckets)
}
