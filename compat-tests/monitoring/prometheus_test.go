//go:build interop

package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gozk/gozk/protocol"
)

const deployed = "../../deploy/monitoring/"

// TestPrometheus has a real Prometheus scrape an ensemble, and asks it every
// query of the alert rules and the dashboard.
func TestPrometheus(t *testing.T) {
	t.Parallel()
	e, leader := startEnsemble(t)
	lintMetrics(t, "http://"+spare(leader, metricsPort)+"/metrics")

	var targets []string
	for _, m := range e.Members {
		targets = append(targets, spare(m, metricsPort))
	}
	rules, err := filepath.Abs(deployed + "alerts.yml")
	check(t, err)
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: zookeeper, static_configs: [{targets: ["%s"]}]}]
`, rules, strings.Join(targets, `", "`)), 0o600))
	if out, err := exec.CommandContext(t.Context(), "promtool", "check", "config", "--lint-fatal", config).CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
	p := prometheus(spare(leader, toolPort))
	background(t, "prometheus", "--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+string(p))

	conn := dial(t, leader)
	for _, query := range append(alertQueries(t), dashboardQueries(t)...) {
		eventually(t, func() error {
			do(t, conn, create("/n", "", protocol.PersistentSequential))
			return p.wantData(query)
		})
	}
	if p.wantData("no_such_metric") == nil {
		t.Error("a metric that is not served returned data")
	}

	for _, m := range e.Members {
		if m != leader {
			m.Kill()
		}
	}
	for _, alert := range []string{"ServerDown", "NotServing", "NoLeader"} {
		eventually(t, func() error { return p.wantData(`ALERTS{alertname="ZooKeeper` + alert + `"}`) })
	}
}

// lintMetrics lets promtool object only to the suffixes of Apache's names.
func lintMetrics(t *testing.T, address string) {
	reply, err := http.Get(address)
	check(t, err)
	defer reply.Body.Close()
	cmd := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	cmd.Stdin = reply.Body
	out, err := cmd.CombinedOutput()
	if len(out) == 0 {
		t.Fatalf("promtool did not object to znode_count: %v", err)
	}
	suffix := regexp.MustCompile(`should (not )?have "_(total|count)" suffix`)
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "gozk_") || !suffix.MatchString(line) {
			t.Errorf("promtool: %s", line)
		}
	}
}

// alertQueries drops each rule's threshold, since a healthy ensemble is under it.
func alertQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile(deployed + "alerts.yml")
	check(t, err)
	for _, match := range regexp.MustCompile(`(?m)expr: (.*) (?:>|<|==) [\d.]+$`).FindAllSubmatch(text, -1) {
		queries = append(queries, string(match[1]))
	}
	if rules := strings.Count(string(text), "- alert:"); rules == 0 || rules != len(queries) {
		t.Fatalf("found %d queries in %d rules", len(queries), rules)
	}
	return queries
}

func dashboardQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile(deployed + "dashboard.json")
	check(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal(text, &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$job", "zookeeper", "$__rate_interval", "1m").Replace(target.Expr))
		}
	}
	if want := strings.Count(string(text), `"expr"`); want == 0 || want != len(queries) {
		t.Fatalf("found %d of the dashboard's %d queries", len(queries), want)
	}
	return queries
}

// A prometheus is the address of one.
type prometheus string

func (p prometheus) wantData(query string) error {
	reply, err := http.PostForm("http://"+string(p)+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	if err := json.NewDecoder(reply.Body).Decode(&answer); err != nil {
		return err
	}
	for _, series := range answer.Data.Result {
		if series.Value[1] != "NaN" {
			return nil
		}
	}
	return fmt.Errorf("%s returns no data %s", query, answer.Error)
}
