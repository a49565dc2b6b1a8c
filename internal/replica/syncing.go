package replica

import "time"

// unreportedSyncs may finish while the core is busy.
const unreportedSyncs = 64

type finishedSync struct {
	took time.Duration
	err  error
}

// syncLog commits in groups: each sync covers all that arrived during the last.
// It never steps the core, so the next sync need not wait for the lock.
func (r *Replica) syncLog(finished chan<- finishedSync) {
	defer close(finished)
	for {
		select {
		case <-r.unsynced:
			began := r.core.Clock.Elapsed()
			_, err := r.core.Store.Sync()
			finished <- finishedSync{r.core.Clock.Elapsed() - began, err}
		case <-r.done:
			return
		}
	}
}

func (r *Replica) reportSyncs(finished <-chan finishedSync) {
	for sync := range finished {
		r.step(func() {
			must(sync.err)
			r.core.activity.Syncs.Observe(sync.took)
		})
	}
}
