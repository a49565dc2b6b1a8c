package check

import (
	"github.com/gozk/gozk/compat-tests/faults/history"
)

// Queue checks that each item is taken at most once, in order, and is never
// lost. A Create puts Value at a sequential Path. A Delete takes the first Path
// that its client listed, and has the Value that it read there.
func Queue(ops []history.Op, final history.Tree) error {
	takes, taken := only(ops, history.Delete, history.OK), map[string]history.Op{}
	for _, take := range takes {
		if other, twice := taken[take.Value]; twice {
			return violation("an item was taken twice", other, take)
		}
		if _, kept := final[take.Path]; kept {
			return violation("a taken item is back in the queue", take)
		}
		taken[take.Value] = take
	}
	firstTry := map[string]history.Op{}
	for _, try := range only(ops, history.Delete, history.OK, history.Unknown) {
		if _, earlier := firstTry[try.Path]; !earlier {
			firstTry[try.Path] = try
		}
	}
	for _, put := range only(ops, history.Create, history.OK) {
		try, tried := firstTry[put.Path]
		if final[put.Path].Data != put.Value && try.Value != put.Value {
			return violation("an item is lost", put)
		}
		for _, take := range takes {
			if take.Path > put.Path && (!tried || take.End < try.Start) {
				return violation("an item was overtaken", put, take)
			}
		}
	}
	return nil
}
