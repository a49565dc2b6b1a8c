package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ranCurator reads a report as the Java runner writes it.
func ranCurator(t *testing.T, report string, exit error) (r unitRun) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "report"), []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	r.results, r.err = new(curator).results(dir, exit)
	return r
}

func TestVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs string
		exit         error
		want         string
	}{
		"both pass":       {"pass a\n", "pass a\n", nil, "<nil>"},
		"both fail":       {"pass a\nfail b\n", "pass a\nfail b\n", nil, "<nil>"},
		"Apache fails":    {"pass a\n", "fail a\n", nil, "<nil>"},
		"a rerun passes":  {"fail a\npass a\n", "pass a\n", nil, "<nil>"},
		"gozk fails":      {"fail a\nfail a\n", "fail a\npass a\n", nil, "s/m.U.a: gozk: fail on try 2; Apache: pass on try 2"},
		"gozk skips":      {"skip a\n", "pass a\n", nil, "s/m.U.a: gozk: skip; Apache: pass"},
		"gozk misses one": {"pass a\n", "pass a\npass b\n", nil, "s/m.U.b: gozk: not run; Apache: pass"},
		"no Apache":       {"fail a\n", "", nil, "s/m.U.a: gozk: fail; Apache: not run"},
		"the JVM dies":    {"pass a\n", "pass a\n", errors.New("killed"), "s/m.U on gozk: killed"},
		"all fail":        {"fail a\n", "fail a\n", nil, "no test passed on gozk"},
	} {
		runs := map[server]unitRun{gozk: ranCurator(t, c.ours, c.exit), apache: ranCurator(t, c.theirs, nil)}
		if got := fmt.Sprint(verdict([]*unit{{suiteName: "s", name: "m.U", runs: runs}})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTableShowsReruns(t *testing.T) {
	var out strings.Builder
	printTable(&out, []*unit{{suiteName: "s", name: "m.U", runs: map[server]unitRun{
		gozk:   ranCurator(t, "fail a\npass b\nskip c\npass a\n", nil),
		apache: ranCurator(t, "pass a\nfail b\nskip c\n", nil),
	}}})
	got := strings.Join(strings.Fields(out.String()), " ")
	want := "s/m gozk 2 1 0 1 s/m Apache 1 0 1 1 s/m.U.a gozk: pass on try 2 Apache: pass s/m.U.b gozk: pass Apache: fail"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end with %q", got, want)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for arg, want := range map[string]string{"--run=(": "--run", "--parallel=0": "--parallel", "curator": `"curator"`} {
		if err := run(t.Context(), []string{arg}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that names %s", arg, err, want)
		}
	}
}
