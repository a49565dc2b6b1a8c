package main

import (
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

// A span is a time through which all servers are known to have had one leader.
type span struct {
	cluster.Reign
	from, to time.Duration
}

type reigns []span

// observe notes a reign that was seen at some moment between start and end.
func (r *reigns) observe(reign cluster.Reign, start, end time.Duration) {
	if last := len(*r) - 1; last >= 0 && (*r)[last].Reign == reign {
		(*r)[last].to = start
	} else {
		*r = append(*r, span{reign, end, end})
	}
}

// markStaleReads excuses each read that gozk is not known to have led
// throughout, since Apache's sync does not ask a quorum.
func (r reigns) markStaleReads(ops []history.Op) {
	for i, op := range ops {
		ops[i].MaybeStale = op.Kind == history.Read && op.Cells != nil && !slices.ContainsFunc(r, func(s span) bool {
			return s.Leader.Kind != cluster.Apache && s.from <= op.Start && op.End <= s.to
		})
	}
}
