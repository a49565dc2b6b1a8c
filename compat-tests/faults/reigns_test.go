package main

import (
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

func TestReadsAreExcusedUnlessGozkLedThroughout(t *testing.T) {
	gozk, apache := &cluster.Server{Kind: cluster.Gozk}, &cluster.Server{Kind: cluster.Apache}
	var seen reigns
	for i, reign := range []cluster.Reign{
		{Leader: gozk, Epoch: 1}, {Leader: gozk, Epoch: 1}, {Leader: gozk, Epoch: 3}, {Leader: apache, Epoch: 4}, {Leader: apache, Epoch: 4},
	} {
		seen.observe(reign, time.Duration(100*i), time.Duration(100*i+10))
	}
	for start, want := range map[time.Duration]bool{5: true, 50: false, 98: true, 150: true, 350: true} {
		ops := []history.Op{{Kind: history.Read, Cells: []history.Cell{{}}, Start: start, End: start + 5}}
		if seen.markStaleReads(ops); ops[0].MaybeStale != want {
			t.Errorf("a read at %d is excused: %v, want %v", start, ops[0].MaybeStale, want)
		}
	}
}
