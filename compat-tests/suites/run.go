package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	logName     = "output.log"
	unitTimeout = 20 * time.Minute
)

// runAll starts each unit on both servers together, so that they bear the same load.
func runAll(ctx context.Context, o options, units []*unit, scratch, logs string, out io.Writer) {
	type job struct {
		unit *unit
		on   server
	}
	var jobs []job
	for _, u := range units {
		for _, on := range []server{gozk, apache} {
			if u.whyNot(on) == "" && (on == gozk || !o.gozkOnly) {
				jobs = append(jobs, job{u, on})
			}
		}
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(o.parallel)
	for _, j := range jobs {
		group.Go(func() error {
			start := time.Now()
			r := j.unit.run(ctx, j.on, scratch, logs)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			mu.Lock()
			defer mu.Unlock()
			j.unit.runs[j.on] = r
			done++
			fmt.Fprintf(out, "[%d/%d] %v on %s, %.0f s: %v\n", done, len(jobs), j.unit, j.on, time.Since(start).Seconds(), r)
			return nil
		})
	}
	_ = group.Wait() // only an interrupt, which the caller reports
}

// run moves the unit's output into logs if any try failed.
func (u *unit) run(ctx context.Context, on server, scratch, logs string) (r unitRun) {
	dir, err := os.MkdirTemp(scratch, "unit-")
	if err != nil {
		return unitRun{err: err}
	}
	defer os.RemoveAll(dir)
	log, err := os.OpenFile(filepath.Join(dir, logName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return unitRun{err: err}
	}
	defer log.Close()
	limited, cancel := context.WithTimeout(ctx, unitTimeout)
	defer cancel()
	cmd := u.suite.command(limited, u.name, on, dir)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	r.results, r.err = u.suite.results(dir, cmd.Run())
	r.err = errors.Join(r.err, limited.Err())
	if t := r.tally(); ctx.Err() == nil && (r.err != nil || t.failed+t.rerun > 0) {
		kept := filepath.Join(logs, fmt.Sprintf("%s.%s.%s.log", u.suiteName, u.name, on))
		r.err = errors.Join(r.err, os.Rename(log.Name(), kept))
	}
	return r
}
