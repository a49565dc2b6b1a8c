package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

type outcome string

const (
	passed  outcome = "pass"
	failed  outcome = "fail"
	skipped outcome = "skip"
)

// A result is how a test's last try ended. The zero value is a test that never ran.
type result struct {
	outcome outcome
	tries   int
}

func (r result) String() string {
	switch r.tries {
	case 0:
		return "not run"
	case 1:
		return string(r.outcome)
	}
	return fmt.Sprintf("%s on try %d", r.outcome, r.tries)
}

func (r result) troubled() bool { return r.outcome == failed || r.tries > 1 }

// A unitRun is one process. Its err is trouble that belongs to no one test.
type unitRun struct {
	results map[string]result
	err     error
}

type tally struct{ passed, rerun, failed, skipped int }

func (t *tally) add(results map[string]result) {
	for _, r := range results {
		switch r.outcome {
		case passed:
			t.passed++
			t.rerun += min(r.tries-1, 1)
		case skipped:
			t.skipped++
		default:
			t.failed++
		}
	}
}

func (r unitRun) tally() (t tally) {
	t.add(r.results)
	return t
}

func (r unitRun) String() string {
	text := fmt.Sprint(r.tally().passed, " passed")
	for _, test := range slices.Sorted(maps.Keys(r.results)) {
		if result := r.results[test]; result.troubled() {
			text += "; " + strings.TrimSpace(test+" "+result.String())
		}
	}
	if r.err != nil {
		text += "; " + r.err.Error()
	}
	return text
}

// tests names those that ran on either server.
func (u *unit) tests() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(u.runs[gozk].results)), maps.Keys(u.runs[apache].results))
	slices.Sort(names)
	return slices.Compact(names)
}

func (u *unit) testName(test string) string { return strings.TrimSuffix(u.String()+"."+test, ".") }

// group is the suite's name, and the module's if the unit has one.
func (u *unit) group() string {
	if module, _, ok := strings.Cut(u.name, "."); ok {
		return u.suiteName + "/" + module
	}
	return u.suiteName
}

// verdict excuses a failure on gozk only if Apache fails that test too.
func verdict(units []*unit) error {
	var problems []error
	ran := false
	for _, u := range units {
		for _, on := range []server{gozk, apache} {
			if err := u.runs[on].err; err != nil {
				problems = append(problems, fmt.Errorf("%v on %s: %w", u, on, err))
			}
		}
		if u.whyNot(gozk) != "" {
			continue
		}
		for _, test := range u.tests() {
			ours, theirs := u.runs[gozk].results[test], u.runs[apache].results[test]
			ran = ran || ours.outcome == passed
			if theirs.outcome == passed && ours.outcome != passed || ours.outcome == failed && theirs.outcome != failed {
				problems = append(problems, fmt.Errorf("%s: gozk: %v; Apache: %v", u.testName(test), ours, theirs))
			}
		}
	}
	if !ran && len(problems) == 0 {
		return errors.New("no test passed on gozk")
	}
	return errors.Join(problems...)
}

func printTable(out io.Writer, units []*unit) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nSuite\tServer\tPassed\tOf those, on a rerun\tFailed\tSkipped by the suite")
	groups := map[string][]*unit{}
	for _, u := range units {
		groups[u.group()] = append(groups[u.group()], u)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		for _, on := range []server{gozk, apache} {
			var t tally
			for _, u := range groups[group] {
				t.add(u.runs[on].results)
			}
			if t != (tally{}) {
				fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\n", group, on, t.passed, t.rerun, t.failed, t.skipped)
			}
		}
	}
	fmt.Fprintln(table)
	for _, u := range units {
		if why := u.whyNot(gozk); why != "" {
			fmt.Fprintf(table, "%v cannot run on gozk: %s\n", u, why)
		}
	}
	for _, u := range units {
		for _, test := range u.tests() {
			if ours, theirs := u.runs[gozk].results[test], u.runs[apache].results[test]; ours.troubled() || theirs.troubled() {
				fmt.Fprintf(table, "%s\tgozk: %v\tApache: %v\n", u.testName(test), ours, theirs)
			}
		}
	}
	table.Flush()
}
