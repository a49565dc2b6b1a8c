package check

import (
	"errors"
	"fmt"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// CacheRoot holds the znodes that the caches mirror.
const CacheRoot = "/cache"

// Cache checks caches that are kept only by watches. A View has a cache's Tree
// once the writers are gone. An Audit read a znode whose watch had still not
// fired afterwards: Zxid is the mzxid that it saw, and Number the cached one.
func Cache(ops []history.Op, final history.Tree) error {
	for _, audit := range only(ops, history.Audit, history.OK) {
		if audit.Zxid != audit.Number {
			return violation("a client saw a change before its watch fired", audit)
		}
	}
	views := only(ops, history.View, history.OK)
	if len(views) == 0 {
		return errors.New("no cache was compared with the tree")
	}
	for _, view := range views {
		if err := SameTree(view.Tree, children(final, CacheRoot)); err != nil {
			return fmt.Errorf("the cache of client %d and the tree differ: %w", view.Client, err)
		}
	}
	return nil
}
