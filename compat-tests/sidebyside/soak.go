package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
)

const (
	soakSamples = 300
	// soakGrowth and a gauge's slack are how far its peak may rise from the middle
	// third of the run to the last.
	soakGrowth     = 1.05
	goroutineSlack = 10
)

// A gauge is sampled on every server, and summed.
type gauge struct {
	label  string
	read   func(*launch.Member) (float64, error)
	format func(float64) string
	slack  float64
}

func gauges() []gauge {
	return []gauge{
		{"Resident memory", residentBytes, formatMemory, 3 << 20},
		{"Threads", threads, bench.FormatCount, 6},
		{"Descriptors", descriptors, bench.FormatCount, 10},
		{"Disk use", diskBytes, formatMemory, 6 << 20},
	}
}

// peaks returns the highest sample of each third.
func (s samples) peaks() (first, middle, last float64) {
	third := len(s) / 3
	return slices.Max(s[:third]), slices.Max(s[third : 2*third]), slices.Max(s[2*third:])
}

func (s samples) levelsOff(slack float64) bool {
	_, middle, last := s.peaks()
	return last <= middle*soakGrowth+slack
}

type soakResult struct {
	series               []samples // by gauge
	sessions, goroutines int
}

func (c *comparison) soak(ctx context.Context) (*table, error) {
	// Counting goroutines ends a server, so the early count comes from a twin.
	twin, err := c.soakFor(ctx, min(c.soakTime/3, 30*time.Second))
	if err != nil {
		return nil, err
	}
	result, err := c.soakFor(ctx, c.soakTime)
	if err != nil {
		return nil, err
	}
	t := &table{
		fmt.Sprintf("Three gozk servers together, through %v and %s sessions", c.soakTime, bench.FormatCount(float64(result.sessions))),
		[][]string{{"Peak", "First third", "Middle third", "Last third", "Levels off"}},
	}
	var growing []string
	addRow := func(level bool, cells ...string) {
		verdict := "yes"
		if !level {
			verdict, growing = "**no**", append(growing, strings.ToLower(cells[0]))
		}
		t.rows = append(t.rows, append(cells, verdict))
	}
	for i, g := range gauges() {
		first, middle, last := result.series[i].peaks()
		addRow(result.series[i].levelsOff(g.slack), g.label, g.format(first), g.format(middle), g.format(last))
	}
	addRow(result.goroutines <= twin.goroutines+goroutineSlack,
		"Goroutines once the load stops", fmt.Sprint(twin.goroutines, " in a twin"), "", fmt.Sprint(result.goroutines))
	if len(growing) > 0 {
		return t, fmt.Errorf("still growing: %s", strings.Join(growing, ", "))
	}
	return t, nil
}

func (c *comparison) soakFor(ctx context.Context, duration time.Duration) (result soakResult, err error) {
	status("soaking for %v", duration)
	// Small logs and frequent snapshots bring many rounds of purging.
	cl, err := c.startCluster(ctx, c.programs[0], 3, "snapCount=2000", "preAllocSize=1024")
	if err != nil {
		return result, err
	}
	defer cl.discard()
	group, running := errgroup.WithContext(ctx)
	loading, stopLoad := context.WithCancel(running)
	group.Go(func() (err error) {
		result.sessions, err = churn(loading, cl.Addrs())
		return err
	})
	group.Go(func() (err error) {
		defer stopLoad()
		result.series, err = sampleGauges(running, cl.Members, duration)
		return err
	})
	if err := cmp.Or(group.Wait(), sleep(ctx, idleTime)); err != nil {
		return result, err
	}
	result.goroutines, err = quitAndCountGoroutines(cl.Members)
	return result, err
}

func sampleGauges(ctx context.Context, members []*launch.Member, duration time.Duration) ([]samples, error) {
	series := make([]samples, len(gauges()))
	start := time.Now()
	for n := 1; n <= soakSamples; n++ {
		err := sleep(ctx, time.Until(start.Add(duration/soakSamples*time.Duration(n))))
		line := time.Since(start).Round(time.Second).String()
		for i, g := range gauges() {
			var sum float64
			for _, m := range members {
				value, readErr := g.read(m)
				sum, err = sum+value, errors.Join(err, readErr)
			}
			series[i], line = append(series[i], sum), line+", "+strings.ToLower(g.label)+" "+g.format(sum)
		}
		if err != nil {
			return nil, err
		}
		if n%10 == 0 {
			status("%s", line)
		}
	}
	return series, nil
}
