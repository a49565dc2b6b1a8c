//go:build interop

package mixed

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
)

// syncs lists how a member has been brought up to date, as either program.
func syncs(m *launch.Member) (kinds []string) {
	names := map[string]string{
		"syncing by DIFF": "DIFF", "Getting a diff from the leader": "DIFF",
		"syncing by SNAP": "SNAP", "Getting a snapshot from leader": "SNAP",
		"syncing by TRUNC": "TRUNC", "Truncating log to get in sync": "TRUNC",
	}
	for line := range strings.Lines(m.Log()) {
		for phrase, kind := range names {
			if strings.Contains(line, phrase) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// syncCounts changes whenever a member loses its leader and finds one again.
func (c *cluster) syncCounts() (counts []int) {
	for _, m := range c.Members {
		counts = append(counts, len(syncs(m)))
	}
	return counts
}

var digestComplaint = regexp.MustCompile(`(?i).*(digest mismatch|digests are not matching).*`)

// digestAlarm reports whether a serving member ever found its tree to differ
// from its leader's.
func digestAlarm(m *launch.Member) error {
	if line := digestComplaint.FindString(m.Log()); line != "" {
		return fmt.Errorf("%v logged: %.500s", m, line)
	}
	if m.Program.ClassPath == "" {
		return nil
	}
	metrics, err := client.FourLetterWordTimeout(m.Addr, "mntr", patience)
	if err == nil && !strings.Contains(metrics, "zk_digest_mismatches_count\t0\n") {
		_, count, _ := strings.Cut(metrics, "zk_digest_mismatches_count")
		return fmt.Errorf("%v does not report 0 digest mismatches: %.10q in %.60q", m, count, metrics)
	}
	return err
}

// keepLogs saves the logs of a failed test, which are too long to print.
func (c *cluster) keepLogs() {
	dir, err := os.MkdirTemp("", "gozk-mixed-")
	c.must(err)
	for _, m := range c.Members {
		c.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("server%d.log", m.ID)), []byte(m.Log()), 0o600))
	}
	c.t.Logf("the servers' logs are in %s", dir)
}
