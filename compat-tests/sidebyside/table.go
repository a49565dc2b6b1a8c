package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
)

// A table's first row is its header.
type table struct {
	title string
	rows  [][]string
}

func (t *table) write(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\n", t.title)
	for i, row := range t.rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(w, "|---|%s\n", strings.Repeat("---:|", len(row)-1))
		}
	}
}

// samples are the rounds of one measure.
type samples []float64

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// medianRatio pairs the rounds, which cancels a drift in the machine's speed.
func medianRatio(over, under samples) float64 {
	var ratios samples
	for i := range over {
		ratios = append(ratios, over[i]/under[i])
	}
	return ratios.median()
}

// A cost is a measure where less is better.
type cost struct {
	label, goal string
	format      func(float64) string
}

func formatTime(nanoseconds float64) string { return bench.FormatDuration(time.Duration(nanoseconds)) }
func formatMemory(bytes float64) string     { return bench.FormatCount(bytes/(1<<20)) + " MiB" }

// costTable measures one program after the other. The measure returns the
// samples of each cost, in order.
func (c *comparison) costTable(
	ctx context.Context, title string, costs []cost, measure func(context.Context, *launch.Program) ([]samples, error),
) (*table, error) {
	header := []string{"Measure"}
	var byProgram [][]samples
	for _, program := range c.programs {
		measured, err := measure(ctx, program)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", program, err)
		}
		header, byProgram = append(header, program.Name), append(byProgram, measured)
	}
	t := &table{title, [][]string{append(header, "Ratio", "Goal")}}
	for i, cost := range costs {
		row := []string{cost.label}
		for _, measured := range byProgram {
			row = append(row, cost.format(measured[i].median()))
		}
		ratio := ""
		if len(byProgram) == 2 {
			ratio = c.rank(title, cost.label, byProgram[1][i].median()/byProgram[0][i].median())
		}
		t.rows = append(t.rows, append(row, ratio, cost.goal))
	}
	return t, nil
}
