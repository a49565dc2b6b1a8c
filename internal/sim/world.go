// Package sim runs whole ensembles on one goroutine, over a fake clock, network
// and disk. Everything that happens follows from one seed, so a failure replays.
//
// The servers are the real quorum, storage, datatree, replica and session code.
// Only sockets, goroutines and timers are left out.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"
)

const (
	tick = 50 * time.Millisecond
	// Faults strike for stormTime. Then all is healed, and the ensemble has
	// calmTime to serve every client again and converge.
	stormTime = 2 * time.Second
	calmTime  = 30 * time.Second
)

// A Report counts what happened in a run, by name.
type Report map[string]int

// A world is one run.
type world struct {
	rand   *rand.Rand
	now    time.Duration
	events agenda
	log    zerolog.Logger
	report Report

	shape   shape
	servers []*server // by id - 1
	clients []*client
	network network
	ledger  ledger
	calm    bool
}

// violation is a broken promise. It ends the run.
type violation struct{ error }

// Run simulates one seed and returns the first broken promise. If trace is not
// nil, it gets the faults and the servers' logs.
func Run(seed uint64, trace io.Writer) (report Report, err error) {
	w := &world{rand: rand.New(rand.NewPCG(seed, 0)), report: Report{}, ledger: newLedger(), log: zerolog.Nop()}
	if trace != nil {
		w.log = zerolog.New(zerolog.ConsoleWriter{Out: trace, NoColor: true, PartsExclude: []string{"time"}}).
			Hook(zerolog.HookFunc(func(e *zerolog.Event, _ zerolog.Level, _ string) { e.Stringer("at", w.now) }))
	}
	defer func() {
		if broken := recover(); broken != nil {
			if _, ok := broken.(violation); !ok {
				broken = fmt.Sprintf("panic: %v\n%s", broken, debug.Stack())
			}
			err = fmt.Errorf("seed %d, at %v: %v", seed, w.now, broken)
			return // the servers may hold locks
		}
		for _, s := range w.servers {
			s.crash(false)
		}
	}()
	w.build()
	w.scheduleFault()
	w.runUntil(stormTime, func() bool { return false })
	w.heal()
	w.require(w.runUntil(w.now+calmTime, w.clientsProgressed), "a client made no progress after all was healed")
	w.quiesce()
	w.require(w.runUntil(w.now+calmTime, w.converged), "the servers did not converge after all was healed")
	w.checkFinalState()
	w.report["final digest"] = int(w.leader().state.Tree.Digest() >> 33)
	return w.report, nil
}

func (w *world) require(ok bool, format string, args ...any) {
	if !ok {
		panic(violation{fmt.Errorf(format, args...)})
	}
}

// runUntil reports whether done became true before the deadline.
func (w *world) runUntil(deadline time.Duration, done func() bool) bool {
	const maxEvents = 5_000_000
	for len(w.events.heap) > 0 && w.events.heap[0].at <= deadline {
		next := w.events.pop()
		w.now = next.at
		next.run()
		if done() {
			return true
		}
		w.require(w.events.added < maxEvents, "events are breeding without end")
	}
	w.now = deadline
	return false
}

func (w *world) after(delay time.Duration, run func()) {
	w.events.push(w.now+delay, run)
}

// about returns a random delay with the given mean and a long tail.
func (w *world) about(mean time.Duration) time.Duration {
	return time.Duration(w.rand.ExpFloat64()*float64(mean)) + time.Microsecond
}

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func pick[T any](w *world, from ...T) T { return from[w.rand.IntN(len(from))] }

// Elapsed and UnixMilli are the servers' clock.
func (w *world) Elapsed() time.Duration { return w.now }
func (w *world) UnixMilli() int64       { return 1_700_000_000_000 + w.now.Milliseconds() }

// Read is the servers' source of randomness.
func (w *world) Read(b []byte) (int, error) {
	for i := range b {
		b[i] = byte(w.rand.Uint32())
	}
	return len(b), nil
}
