package check

import (
	"cmp"
	"slices"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// Lock checks a lock with fencing tokens, which are in Number. An Acquire ends
// when its client finds nobody ahead. A Write changes the guarded resource, on
// condition that the writer's place in line exists, and has the new Version.
func Lock(ops []history.Op, _ history.Tree) error {
	acquired, holders := only(ops, history.Acquire, history.OK), map[int64]history.Op{}
	for _, op := range acquired {
		if other, twice := holders[op.Number]; twice {
			return violation("one token was given twice", other, op)
		}
		holders[op.Number] = op
	}
	writes := only(ops, history.Write, history.OK)
	slices.SortFunc(writes, func(a, b history.Op) int { return cmp.Compare(a.Version, b.Version) })
	for i, write := range writes {
		if i > 0 && (write.Number < writes[i-1].Number || write.Version == writes[i-1].Version) {
			return violation("the resource went back to an older token or version", writes[i-1], write)
		}
		for _, next := range acquired {
			if next.Number > write.Number && next.End < write.Start {
				return violation("two clients held the lock at once", next, write)
			}
		}
	}
	return nil
}
