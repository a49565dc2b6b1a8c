package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const progressInterval = 100 * time.Millisecond

// A phase runs a script on each of its connections, for a duration or, if it
// has a number of requests, until the scripts end.
type phase struct {
	name                  string
	connections, inFlight int
	duration              time.Duration
	requests              int
	rate                  float64 // if positive, replaces inFlight
	script                func(connection int) script
}

// each sends one request to each of the first count children of a directory.
// It returns how many were begun.
func (t *Tree) each(ctx context.Context, name string, count int, newRequest func() *request) (int, error) {
	if count == 0 {
		return 0, nil
	}
	var claimed atomic.Int64
	_, err := t.drive(ctx, phase{
		name: name, connections: bulkConnections, inFlight: bulkInFlight, requests: count,
		script: func(int) script {
			r := newRequest()
			return func() *request {
				if n := claimed.Add(1); n <= int64(count) {
					return r.aim(0, uint32(n-1))
				}
				return nil
			}
		},
	})
	return min(int(claimed.Load()), count), err
}

// drive waits for the requests in flight even when it stops early, so that no
// create lands after the cleanup.
func (t *Tree) drive(ctx context.Context, ph phase) (Result, error) {
	conns, err := t.connect(ctx, ph.connections)
	if err != nil {
		return Result{}, err
	}
	defer disconnect(conns)

	var stop atomic.Bool
	var replies atomic.Int64
	pipelines := make([]pipeline, len(conns))
	for i, conn := range conns {
		pipelines[i] = pipeline{
			conn: conn, next: ph.script(i), stop: &stop, replies: &replies, ring: make([]inFlight, ph.inFlight),
		}
	}
	group, running := errgroup.WithContext(ctx)
	defer context.AfterFunc(running, func() { stop.Store(true) })()
	start := time.Now()
	fraction := func() float64 { return float64(replies.Load()) / float64(ph.requests) }
	if ph.requests == 0 {
		fraction = func() float64 { return min(time.Since(start).Seconds()/ph.duration.Seconds(), 1) }
	}
	if ph.requests == 0 && ph.rate == 0 {
		defer time.AfterFunc(ph.duration, func() { stop.Store(true) }).Stop()
	}
	for i := range pipelines {
		pipelines[i].start = start
		group.Go(func() error {
			run := pipelines[i].run
			if ph.rate > 0 {
				run = func() error { return pipelines[i].runPaced(ph, i) }
			}
			if err := run(); err != nil {
				conns[i].Close()
				return fmt.Errorf("%s on %s: %w", ph.name, t.Servers[i%len(t.Servers)], explain(err))
			}
			return nil
		})
	}
	if err := t.watch(ph.name, fraction, group.Wait); err != nil {
		return Result{}, err
	}
	return summarize(pipelines, replies.Load(), time.Since(start)), ctx.Err()
}

// watch reports progress until wait returns.
func (t *Tree) watch(name string, fraction func() float64, wait func() error) error {
	if t.Progress == nil {
		return wait()
	}
	done := make(chan error)
	go func() { done <- wait() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(progressInterval):
			t.Progress(name, fraction())
		}
	}
}
