package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

const (
	opsPerBeat = 1.6 // of one client, on average
	rushTime   = 30 * time.Millisecond
)

// Options describe a load.
type Options struct {
	Servers []string
	// Only names the workloads to run.
	Only []string
	// Rate is roughly how many operations all clients begin in a second.
	Rate     int
	Seed     uint64
	Recorder *history.Recorder
}

// A Load is the clients of one history. Call Prepare, Start, Stop and Close in turn.
type Load struct {
	Options
	workloads              []workload
	pacer                  pacer
	clients                sync.WaitGroup
	running, awaitingQuiet atomic.Int32
	stop                   context.CancelFunc
	// quiet ends when the tree has stopped changing, and aborted on Close.
	quiet, aborted   context.Context
	markQuiet, abort context.CancelFunc
}

// New returns a load that has not begun. It is aborted when ctx ends.
func New(ctx context.Context, options Options) *Load {
	l := &Load{Options: options, pacer: pacer{next: make(chan struct{})}}
	l.workloads = slices.DeleteFunc(workloads(), func(w workload) bool { return !slices.Contains(options.Only, w.name) })
	l.aborted, l.abort = context.WithCancel(ctx)
	l.quiet, l.markQuiet = context.WithCancel(l.aborted)
	return l
}

// Prepare creates the workloads' znodes. It may be tried again.
func (l *Load) Prepare() error {
	znodes := []string{sessionsRoot}
	for _, w := range l.workloads {
		znodes = append(append(znodes, "/"+w.name), w.znodes...)
	}
	return l.inspect(l.Servers, func(c *client) error {
		for _, path := range znodes {
			if _, err := c.create(path, fmt.Sprint(check.InitialValue), 0); err != nil && !errors.Is(err, zk.ErrNodeExists) {
				return err
			}
		}
		return nil
	})
}

// Start starts the clients.
func (l *Load) Start() {
	var ctx context.Context
	ctx, l.stop = context.WithCancel(l.aborted)
	count := 0
	for _, w := range l.workloads {
		for _, play := range w.roles {
			count++
			c := &client{load: l, id: count, workload: w.name, random: rand.New(rand.NewPCG(l.Seed, uint64(count)))}
			l.running.Add(1)
			l.clients.Go(func() {
				defer l.running.Add(-1)
				defer c.disconnect()
				play(ctx, c)
			})
		}
	}
	period := time.Duration(opsPerBeat * float64(count) / float64(l.Rate) * float64(time.Second))
	l.clients.Go(func() { l.pacer.run(ctx, max(period, time.Microsecond)) })
}

// Rush lets the clients run at full speed for a moment.
func (l *Load) Rush() { l.pacer.beat(rushTime) }

// Progress returns a function that fails until each workload has had another success.
func (l *Load) Progress() func() error {
	before := l.Recorder.Successes()
	return func() error {
		now := l.Recorder.Successes()
		for _, w := range l.workloads {
			if now[w.name] == before[w.name] {
				return fmt.Errorf("the %s workload is stuck", w.name)
			}
		}
		return nil
	}
}

// Stop tells the clients to finish, and fails until they have and their sessions
// have ended. Call it until it succeeds.
func (l *Load) Stop() error {
	l.stop()
	if l.quiet.Err() == nil {
		if n := l.running.Load() - l.awaitingQuiet.Load(); n > 0 {
			return fmt.Errorf("%d clients are still waiting for an answer", n)
		}
		if err := l.inspect(l.Servers, (*client).findEphemeral); err != nil {
			return err
		}
		l.markQuiet()
	}
	if n := l.running.Load(); n > 0 {
		return fmt.Errorf("%d caches are still waiting for an answer", n)
	}
	return nil
}

// Close interrupts the clients and waits for them.
func (l *Load) Close() {
	l.abort()
	l.clients.Wait()
}
