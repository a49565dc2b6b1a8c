package replica

import (
	"time"

	"github.com/gozk/gozk/internal/latency"
)

// Activity is what a replica has done since it started.
type Activity struct {
	// Elections are timed from losing a quorum to serving again.
	Elections, Syncs, Snapshots latency.Histogram
	// Outages counts the times that the server stopped serving in a quorum.
	Outages int64
	// Proposals are those of the current role.
	Proposals Sizes

	modeAt time.Duration
}

// Sizes are in bytes, and -1 until there is one.
type Sizes struct{ Last, Min, Max int }

func (s *Sizes) note(size int) {
	if s.Min < 0 || size < s.Min {
		s.Min = size
	}
	s.Last, s.Max = size, max(s.Max, size)
}

// noteMode comes before the mode changes.
func (c *Core) noteMode(next Mode) {
	a, now := &c.activity, c.Clock.Elapsed()
	a.modeAt, a.Proposals = now, Sizes{-1, -1, -1}
	if next >= Leader {
		a.Elections.Observe(max(now-c.downAt, 0))
	} else if c.mode >= Leader {
		a.Outages++
	}
}
