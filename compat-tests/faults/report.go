package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/history"
	"github.com/gozk/gozk/compat-tests/faults/nemesis"
)

// note shows progress, by the servers' clock and the history's.
func (r *round) note(format string, args ...any) {
	line := fmt.Sprintf("  %s %7.3fs  ", time.Now().Format("15:04:05.000"), r.recorder.Now().Seconds()) + fmt.Sprintf(format, args...)
	r.timeline = append(r.timeline, line)
	fmt.Fprintln(r.out, line)
}

// keepEvidence writes what the harness saw beside the servers' own directories.
func (r *round) keepEvidence(ops []history.Op, failure error) error {
	var lines []byte
	for _, op := range ops {
		lines = fmt.Appendln(lines, op)
	}
	trees, err := json.MarshalIndent(r.trees, "", " ")
	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(r.dir, name), content, 0o600)
	}
	return errors.Join(err, write("history.jsonl", lines), write("trees.json", trees), write("report.txt",
		fmt.Appendf(nil, "%s\n%v\n%s\n%v\n", r.options.replay(r), r, strings.Join(r.timeline, "\n"), failure)))
}

type opKind struct{ workload, kind string }

// totals count what happened in all rounds.
type totals struct {
	ops    map[opKind]map[history.Outcome]int
	faults map[string]int
}

func newTotals() *totals {
	return &totals{ops: map[opKind]map[history.Outcome]int{}, faults: map[string]int{}}
}

func (t *totals) addOps(ops []history.Op) {
	for _, op := range ops {
		kind := opKind{op.Workload, op.Kind}
		if op.MaybeStale {
			kind.kind += " (unchecked)"
		}
		if t.ops[kind] == nil {
			t.ops[kind] = map[history.Outcome]int{}
		}
		t.ops[kind][op.Outcome]++
	}
}

func (t *totals) print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "\nworkload\toperation\tok\trefused\tunknown")
	operations, faults := 0, 0
	for _, k := range slices.SortedFunc(maps.Keys(t.ops), func(a, b opKind) int {
		return cmp.Or(cmp.Compare(a.workload, b.workload), cmp.Compare(a.kind, b.kind))
	}) {
		n := t.ops[k]
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\n", k.workload, k.kind, n[history.OK], n[history.Refused], n[history.Unknown])
		operations += n[history.OK] + n[history.Refused] + n[history.Unknown]
	}
	fmt.Fprintln(w, "\nfault\ttimes")
	for _, name := range nemesis.Names() {
		fmt.Fprintf(w, "%s\t%d\n", name, t.faults[name])
		faults += t.faults[name]
	}
	fmt.Fprintf(w, "\n%d operations under %d faults\n", operations, faults)
}
