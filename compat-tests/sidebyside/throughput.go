package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/bench"
)

const (
	workloadZnodeSize = 256
	// settle lets one server finish its snapshots and collections before the other is measured.
	settle = 200 * time.Millisecond
)

type throughputRow struct {
	name, workload               string
	unpipelined                  int // connections with one request in flight, or 0 for the workload's own
	standaloneGoal, ensembleGoal string
}

func throughputRows() []throughputRow {
	return []throughputRow{
		{"get", "get", 0, "20x", "10x"},
		{"set", "set", 0, "10x", "10x"},
		{"mix", "mix", 0, "10x", "10x"},
		{"ephemeral", "ephemeral", 0, "10x", "10x"},
		{"multi", "multi", 0, "10x", "10x"},
		{"list", "list", 0, "2x", "2x"},
		{"get-64x1", "get", 64, "1.5x", "1.5x"},
		{"set-64x1", "set", 64, "1.5x", "1.5x"},
		{"set-1x1", "set", 1, "1.5x", "1.5x"},
	}
}

func (c *comparison) standalone(ctx context.Context) (*table, error) {
	return c.throughput(ctx, "One server", 0, func(r throughputRow) string { return r.standaloneGoal })
}

func (c *comparison) ensemble(ctx context.Context) (*table, error) {
	return c.throughput(ctx, "Three servers", 3, func(r throughputRow) string { return r.ensembleGoal })
}

func (c *comparison) throughput(ctx context.Context, title string, voters int, goal func(throughputRow) string) (*table, error) {
	header := []string{"Workload, connections x in flight"}
	var trees []*bench.Tree
	for _, program := range c.programs {
		cl, err := c.startCluster(ctx, program, voters)
		if err != nil {
			return nil, err
		}
		defer cl.discard()
		tree, err := cl.fill(ctx, c.znodes, workloadZnodeSize)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", program, err)
		}
		header, trees = append(header, program.Name+" op/s", "p50", "p99"), append(trees, tree)
	}
	t := &table{
		fmt.Sprintf("%s, %s znodes of %d bytes", title, bench.FormatCount(float64(c.znodes)), workloadZnodeSize),
		[][]string{append(header, "Ratio", "Goal")},
	}
	for _, r := range throughputRows() {
		if !slices.Contains(c.workloads, r.name) {
			continue
		}
		w, err := bench.FindWorkload(r.workload)
		if err != nil {
			return nil, err
		}
		if r.unpipelined > 0 {
			w.Connections, w.InFlight = r.unpipelined, 1
		}
		row, err := c.alternate(ctx, title, trees, w)
		if err != nil {
			return nil, err
		}
		t.rows = append(t.rows, append(row, goal(r)))
	}
	return t, nil
}

// alternate runs a workload on each program in turn, and returns its table row.
func (c *comparison) alternate(ctx context.Context, title string, trees []*bench.Tree, w bench.Workload) ([]string, error) {
	for i, program := range c.programs {
		if program.ClassPath != "" && c.warmUp > 0 {
			if _, err := trees[i].Run(ctx, w, c.warmUp); err != nil {
				return nil, fmt.Errorf("%v: %w", program, err)
			}
		}
	}
	measured := make([]struct{ rate, p50, p99 samples }, len(trees))
	for range c.rounds {
		for i, program := range c.programs {
			time.Sleep(settle)
			result, err := trees[i].Run(ctx, w, c.duration)
			if err != nil {
				return nil, fmt.Errorf("%v: %w", program, err)
			}
			status("%v: %v: %s op/s", program, w, bench.FormatCount(result.Rate()))
			m := &measured[i]
			m.rate, m.p50, m.p99 = append(m.rate, result.Rate()), append(m.p50, float64(result.P50)), append(m.p99, float64(result.P99))
		}
	}
	row, ratio := []string{w.String()}, ""
	for _, m := range measured {
		row = append(row, bench.FormatCount(m.rate.median()), formatTime(m.p50.median()), formatTime(m.p99.median()))
	}
	if len(measured) == 2 {
		ratio = c.rank(title, w.String(), medianRatio(measured[0].rate, measured[1].rate))
	}
	return append(row, ratio), nil
}
