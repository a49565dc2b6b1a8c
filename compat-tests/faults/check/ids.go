package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// IDRoot holds the sequential ids.
const IDRoot = "/ids"

// IDs checks that sequential znodes are unique, kept, without gaps and in the
// order of time. Each Create has a Value of its own, and the Path it was given.
func IDs(ops []history.Op, final history.Tree) error {
	if refused := only(ops, history.Create, history.Refused); len(refused) > 0 {
		return violation("an id was refused", refused[0])
	}
	ids, owners := children(final, IDRoot), map[string]string{}
	for p, znode := range ids {
		if Sequence(p) >= int64(len(ids)) {
			return fmt.Errorf("there is a gap below %s: only %d ids exist", p, len(ids))
		}
		if other, twice := owners[znode.Data]; twice {
			return fmt.Errorf("one request made both %s and %s", other, p)
		}
		owners[znode.Data] = p
	}
	given := only(ops, history.Create, history.OK)
	for _, op := range given {
		if owners[op.Value] != op.Path {
			return violation("an id is lost, or was given twice", op)
		}
	}
	slices.SortFunc(given, func(a, b history.Op) int { return cmp.Compare(Sequence(a.Path), Sequence(b.Path)) })
	var latest history.Op
	for _, op := range given {
		if op.End < latest.Start {
			return violation("a later request got a lower id", op, latest)
		}
		if op.Start > latest.Start {
			latest = op
		}
	}
	return nil
}
