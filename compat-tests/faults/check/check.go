// Package check judges histories. A checker takes one workload's operations in
// the order of their starts, and the tree once every session has ended.
package check

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// A Checker returns the first violation that it finds.
type Checker func(ops []history.Op, final history.Tree) error

// Answers finds an answer that no fault explains.
func Answers(ops []history.Op) error {
	for _, op := range ops {
		if op.Outcome == history.Unexpected {
			return violation("an unexpected answer", op)
		}
	}
	return nil
}

// SameTree finds a znode that differs between two trees.
func SameTree(a, b history.Tree) error {
	for _, tree := range []history.Tree{a, b} {
		for _, p := range slices.Sorted(maps.Keys(tree)) {
			if a[p] != b[p] {
				return fmt.Errorf("%s is %+v in one and %+v in the other", p, a[p], b[p])
			}
		}
	}
	return nil
}

func violation(what string, evidence ...history.Op) error {
	for _, op := range evidence {
		what += "\n    " + op.String()
	}
	return errors.New(what)
}

// only returns the operations of one kind that had one of the outcomes.
func only(ops []history.Op, kind string, outcomes ...history.Outcome) (found []history.Op) {
	for _, op := range ops {
		if op.Kind == kind && slices.Contains(outcomes, op.Outcome) {
			found = append(found, op)
		}
	}
	return found
}

func children(tree history.Tree, parent string) history.Tree {
	found := maps.Clone(tree)
	maps.DeleteFunc(found, func(p string, _ history.Znode) bool { return path.Dir(p) != parent })
	return found
}

// Sequence returns the number that ends a sequential znode's path, or -1.
func Sequence(p string) int64 {
	n, err := strconv.ParseInt(p[max(0, len(p)-10):], 10, 64)
	if err != nil {
		return -1
	}
	return n
}
