package check

import (
	"fmt"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// SetRoot holds the elements of the grow-only set.
const SetRoot = "/set"

// Set checks a grow-only set. Each Create has a Path of its own. A List follows
// a write, so its Paths are up to date.
func Set(ops []history.Op, final history.Tree) error {
	if refused := only(ops, history.Create, history.Refused); len(refused) > 0 {
		return violation("a new element was refused", refused[0])
	}
	tried := map[string]bool{}
	for _, add := range only(ops, history.Create, history.OK, history.Unknown) {
		tried[add.Path] = true
		if _, kept := final[add.Path]; !kept && add.Outcome == history.OK {
			return violation("an acknowledged element is lost", add)
		}
	}
	for p := range children(final, SetRoot) {
		if !tried[p] {
			return fmt.Errorf("nobody added %s", p)
		}
	}
	adds := only(ops, history.Create, history.OK)
	for _, list := range only(ops, history.List, history.OK) {
		listed := map[string]bool{}
		for _, p := range list.Paths {
			listed[p] = true
			if _, kept := final[p]; !kept {
				return fmt.Errorf("%s was listed at %v and is lost", p, list.End)
			}
		}
		for _, add := range adds {
			if add.End < list.Start && !listed[add.Path] {
				return violation(fmt.Sprint("an element is missing from the list begun at ", list.Start), add)
			}
		}
	}
	return nil
}
