package replica

import (
	"errors"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/internal/peer"
)

const (
	// Above fullDiskLoad, the server stops reading from its peers.
	fullDiskLoad = 64 << 20
	// drainTime is how long a stopping leader waits for its open proposals.
	drainTime = 250 * time.Millisecond
)

var errStopped = errors.New("the server has stopped")

// SystemClock is the real Clock.
type SystemClock struct{ Start time.Time }

// Elapsed returns the time since Start.
func (c SystemClock) Elapsed() time.Duration { return time.Since(c.Start) }

// UnixMilli returns the wall clock.
func (SystemClock) UnixMilli() int64 { return time.Now().UnixMilli() }

// A Replica runs a Core. Whichever goroutine has an event steps the core itself,
// under one lock; the log, snapshots and timers have goroutines of their own.
type Replica struct {
	network   *peer.Network
	workers   sync.WaitGroup
	inbox     inbox
	unsynced  nudge.Nudge
	modeMoved nudge.Nudge
	done      chan struct{}

	mu      sync.Mutex
	stepped sync.Cond
	core    *Core
	err     error
}

// Open recovers the stored state, and starts nothing.
func Open(options Options, sockets peer.Sockets) (*Replica, error) {
	r := &Replica{unsynced: nudge.New(), modeMoved: nudge.New(), done: make(chan struct{})}
	r.stepped.L = &r.mu
	cfg := options.Config
	r.network = peer.New(peer.Options{
		ID: cfg.ServerID, ListenOnAllIPs: cfg.ListenOnAllIPs, MultiAddress: cfg.MultiAddress,
		ObserverMasterPort: cfg.ObserverMasterPort, MaxValue: max(cfg.MaxTxn, minPeerValue),
		Sockets: sockets, Log: options.Log,
	}, peerEvents{r})
	options.Enter = r.step
	var err error
	r.core, err = NewCore(options, r.network)
	return r, err
}

// Start joins the ensemble. Stop the replica afterwards, even if this fails.
func (r *Replica) Start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	syncs := make(chan finishedSync, unreportedSyncs)
	r.workers.Go(func() { r.syncLog(syncs) })
	r.workers.Go(func() { r.reportSyncs(syncs) })
	r.workers.Go(r.keepTime)
	r.stepLocked(r.core.Node().Start)
	if r.err != nil || r.core.Config.Members == nil {
		return r.err
	}
	return r.network.Start()
}

// Done is closed when the replica has failed or stopped.
func (r *Replica) Done() <-chan struct{} { return r.done }

// Stop leaves the ensemble and returns the failure that came first, if any. A
// leader finishes its open proposals, and its followers then elect another at
// once. The tree stays readable until Close.
func (r *Replica) Stop() error {
	r.mu.Lock()
	r.stepLocked(r.core.Node().Drain)
	deadline := time.Now().Add(drainTime)
	for r.err == nil && r.core.lead != nil && r.core.Node().OpenBytes() > 0 && time.Now().Before(deadline) {
		r.stepped.Wait()
	}
	r.stepLocked(r.core.Node().Stop)
	failure := r.err
	r.core.Fail(errStopped)
	r.stepLocked(nil)
	r.core.endSnapshot()
	r.mu.Unlock()

	r.network.Close()
	r.workers.Wait()
	return failure
}

// Close frees the tree of a stopped replica.
func (r *Replica) Close() { r.core.Close() }

func (r *Replica) step(event func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stepLocked(event)
}

// stepLocked takes an event, and then the requests that have been waiting.
func (r *Replica) stepLocked(event func()) {
	r.stepOnce(event)
	r.admit()
}

func (r *Replica) stepOnce(event func()) {
	if r.err != nil {
		return
	}
	mode := r.core.Mode()
	r.err = r.core.Step(event)
	r.stepped.Broadcast()
	if r.err != nil {
		close(r.done)
		return
	}
	if r.core.Store.Unsynced() > 0 {
		r.unsynced.Send()
	}
	if r.core.Mode() != mode {
		r.modeMoved.Send()
	}
	if job := r.core.TakeSnapshotJob(); job != nil {
		r.workers.Go(func() { r.writeSnapshot(job) })
	}
}

func (r *Replica) keepTime() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-r.modeMoved:
		case <-r.done:
			return
		}
		r.step(func() {
			r.core.Wake()
			timer.Reset(r.core.WakeEvery())
		})
	}
}

func (r *Replica) writeSnapshot(job *SnapshotJob) {
	began := r.core.Clock.Elapsed()
	for {
		behind := job.backlog() > fullLoad
		done, err := job.Advance()
		if done {
			r.step(func() {
				r.core.activity.Snapshots.Observe(r.core.Clock.Elapsed() - began)
				r.core.SnapshotEnded(job, err)
			})
			return
		}
		if behind {
			r.step(func() {}) // writers wait for this
		}
	}
}
