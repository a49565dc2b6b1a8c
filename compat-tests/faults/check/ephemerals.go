package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

// A life is what is known of a session and its one ephemeral.
type life struct {
	create history.Op
	// The session is alive before aliveUntil, and has ended after endedBy.
	aliveUntil, endedBy time.Duration
}

// Ephemerals checks that an ephemeral lives exactly as long as its session. An
// Open has the session's timeout in Number, and a Write shows that the session
// is alive. A List follows a write, so its Paths are up to date.
func Ephemerals(ops []history.Op, final history.Tree) error {
	for p, znode := range final {
		if znode.Stat.EphemeralOwner != 0 {
			return fmt.Errorf("%s outlived session %#x", p, znode.Stat.EphemeralOwner)
		}
	}
	lists := only(ops, history.List, history.OK)
	for _, l := range lives(ops) {
		for _, list := range lists {
			if l.create.Path == "" || list.Start < l.create.End {
				continue
			}
			present := slices.Contains(list.Paths, l.create.Path)
			if present && list.Start > l.endedBy {
				return violation("an ephemeral is there after its session ended", l.create, list)
			}
			if !present && list.End < l.aliveUntil {
				return violation(fmt.Sprint("an ephemeral is gone, though its session lived until ", l.aliveUntil), l.create, list)
			}
			if !present {
				l.endedBy = min(l.endedBy, list.End)
			}
		}
	}
	return nil
}

func lives(ops []history.Op) map[int64]*life {
	all := map[int64]*life{}
	for _, op := range ops {
		l := all[op.Session]
		switch {
		case op.Kind == history.Open && op.Outcome == history.OK:
			all[op.Session] = &life{aliveUntil: op.Start + time.Duration(op.Number), endedBy: math.MaxInt64}
		case l == nil:
		case op.Kind == history.Close:
			l.aliveUntil = min(l.aliveUntil, op.Start)
			if op.Outcome == history.OK {
				l.endedBy = op.End
			}
		case op.Outcome == history.Unknown:
		case op.Kind == history.Create: // refused if an earlier try worked
			l.create = op
		case op.Kind == history.Write:
			l.aliveUntil = max(l.aliveUntil, op.Start)
		}
	}
	return all
}
