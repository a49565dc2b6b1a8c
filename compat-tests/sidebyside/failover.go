package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
)

const (
	// steadyTime is how long the writer runs before the signal, and under the new leader.
	steadyTime      = 300 * time.Millisecond
	failoverTimeout = time.Minute
)

func (c *comparison) failover(ctx context.Context) (*table, error) {
	return c.costTable(ctx, "Three servers, losing the leader", []cost{
		{"Longest pause in writes after kill -9", "8x", formatTime},
		{"Longest pause in writes after SIGTERM", "under 20 ms", formatTime},
	}, c.measureFailover)
}

func (c *comparison) measureFailover(ctx context.Context, program *launch.Program) ([]samples, error) {
	cl, err := c.startCluster(ctx, program, 3)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	stops := []struct {
		signal string
		stop   func(*launch.Member) error
	}{
		{"kill -9", func(m *launch.Member) error { m.Kill(); return nil }},
		{"SIGTERM", (*launch.Member).Terminate},
	}
	pauses := make([]samples, len(stops))
	for range c.failovers {
		for i, s := range stops {
			if err := cl.Start(program); err != nil {
				return nil, err
			}
			pause, err := longestPause(ctx, cl, s.stop)
			if err != nil {
				return nil, err
			}
			status("%v: pause after %s: %s", program, s.signal, bench.FormatDuration(pause))
			pauses[i] = append(pauses[i], float64(pause))
		}
	}
	return pauses, nil
}

// longestPause stops the leader while a client of the followers writes, and
// returns the longest time between two acknowledgements.
func longestPause(ctx context.Context, cl *cluster, stop func(*launch.Member) error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, failoverTimeout)
	defer cancel()
	leader, followers, err := cl.roles(ctx)
	if err != nil {
		return 0, err
	}
	w, err := newWriter(ctx, followers)
	if err != nil {
		return 0, err
	}
	defer w.close()
	if err := w.writeFor(ctx, steadyTime); err != nil {
		return 0, err
	}
	w.longestPause = 0
	var stopping errgroup.Group
	stopping.Go(func() error { return stop(leader) })
	for oldEpoch := w.last.Mzxid.Epoch(); err == nil && w.last.Mzxid.Epoch() == oldEpoch; {
		err = w.write(ctx)
	}
	if err == nil {
		err = w.writeFor(ctx, steadyTime)
	}
	return w.longestPause, errors.Join(err, stopping.Wait())
}
