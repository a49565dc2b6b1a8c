package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/bench"
)

// A row of the survey is one trial, and the figures that it yields.
type row struct {
	name    string
	figures []figure
	measure measurer
	stretch int  // how many times longer than usual its round is
	once    bool // it is too slow to repeat, or repeats itself
	limit   bool // the no-tree responder runs it too
	quorum  bool // it needs more than one server
}

// A measurer takes one round, and returns a value for each figure.
type measurer func(s *subject, ctx context.Context, length time.Duration) ([]float64, error)

// A figure is a rate or, if it is timed, nanoseconds.
type figure struct {
	label, goal string
	timed       bool
}

func perSecond(label, goal string) []figure { return []figure{{label, goal, false}} }
func timeOf(label, goal string) []figure    { return []figure{{label, goal, true}} }

func (f figure) format(value float64) string {
	if f.timed {
		return formatTime(value)
	}
	return bench.FormatCount(value) + "/s"
}

// lead is how many times better a is than b.
func (f figure) lead(a, b samples) float64 {
	if f.timed {
		return medianRatio(b, a)
	}
	return medianRatio(a, b)
}

// A group's rows share their servers, and so one warm-up of the JVM.
type group struct {
	title string
	rows  []row
	// warmUp names the workloads that the JVM first runs.
	warmUp []string
}

func (c *comparison) survey(ctx context.Context) (*table, error) {
	var failures []error
	for _, servers := range c.servers {
		for _, g := range c.groups(servers) {
			g.rows = slices.DeleteFunc(g.rows, func(r row) bool { return !c.rows.MatchString(r.name) || r.quorum && servers == 1 })
			if len(g.rows) > 0 && ctx.Err() == nil {
				failures = append(failures, c.surveyGroup(ctx, g, servers))
			}
		}
	}
	return nil, errors.Join(failures...)
}

func serversTitle(servers int) string {
	if servers == 1 {
		return "One server"
	}
	return "Three servers"
}

// surveyGroup goes on after a row fails, so that one failure does not waste a long run.
func (c *comparison) surveyGroup(ctx context.Context, g group, servers int) error {
	v := &venue{comparison: c, size: servers}
	defer v.close()
	if err := v.open(ctx, g); err != nil {
		return err
	}
	header := []string{"Row", "Measure"}
	for _, program := range c.programs {
		header = append(header, program.Name)
	}
	title := serversTitle(servers)
	plain := &table{title + ", " + g.title, [][]string{slices.Concat(header, []string{"Ratio", "Goal"})}}
	limits := &table{title + ", beside a responder with no tree", [][]string{slices.Concat(plain.rows[0], []string{"No tree", "Its ratio", "Share of it"})}}
	var failures []error
	for _, r := range g.rows {
		subjects, t := v.subjects, plain
		if r.limit {
			subjects, t = append(slices.Clone(subjects), v.noTree), limits
		}
		measured, err := c.takeTurns(ctx, r, subjects)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			status("%s: %v", r.name, err)
			failures = append(failures, fmt.Errorf("%s, %s: %w", title, r.name, err))
			continue
		}
		for i, f := range r.figures {
			t.rows = append(t.rows, append([]string{r.name}, c.cells(title, f, measured[i])...))
		}
	}
	for _, t := range []*table{limits, plain} {
		if len(t.rows) > 1 {
			t.write(os.Stdout)
		}
	}
	return errors.Join(failures...)
}

// takeTurns returns the samples of each figure, for each subject.
func (c *comparison) takeTurns(ctx context.Context, r row, subjects []*subject) ([][]samples, error) {
	begin, length, rounds := time.Now(), c.round*time.Duration(max(r.stretch, 1)), c.rounds
	if r.once {
		rounds = 1
	}
	for _, s := range subjects {
		if s.onJVM() && !r.once && c.warmUp > 0 {
			if _, err := r.measure(s, ctx, 2*length); err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	measured := make([][]samples, len(r.figures))
	for i := range measured {
		measured[i] = make([]samples, len(subjects))
	}
	for range rounds {
		for i, s := range subjects {
			// Apache does not sync its snapshots, which would reach the disk in another's turn.
			_ = exec.CommandContext(ctx, "sync").Run() // Windows has none
			time.Sleep(min(settle, c.round/4))
			values, err := r.measure(s, ctx, length)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			for f, value := range values {
				measured[f][i] = append(measured[f][i], value)
			}
		}
	}
	status("%s, after %.1fs: %.0f", r.name, time.Since(begin).Seconds(), measured)
	return measured, nil
}

// cells takes the samples of the programs, and then any of the no-tree responder.
func (c *comparison) cells(title string, f figure, measured []samples) []string {
	programs := len(c.programs)
	cells, ratio, limitRatio := []string{f.label}, "", ""
	for _, m := range measured[:programs] {
		cells = append(cells, f.format(m.median()))
	}
	if programs == 2 {
		ratio = c.rank(title, f.label, f.lead(measured[0], measured[1]))
	}
	if cells = append(cells, ratio, f.goal); len(measured) == programs {
		return cells
	}
	limit := measured[programs]
	if programs == 2 {
		limitRatio = formatRatio(f.lead(limit, measured[1]))
	}
	return append(cells, f.format(limit.median()), limitRatio, fmt.Sprintf("%.0f%%", 100*f.lead(measured[0], limit)))
}
