package replica

import (
	"cmp"
	"context"
	"errors"

	"github.com/gozk/gozk/internal/storage"
)

// SnapshotNow writes a snapshot that holds all that is applied, and opens it.
// Writes go on meanwhile.
func (r *Replica) SnapshotNow(ctx context.Context) (*storage.SnapshotReader, error) {
	if err := r.snapshotNow(ctx); err != nil {
		return nil, err
	}
	return r.core.Store.OpenSnapshot()
}

func (r *Replica) snapshotNow(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.core
	// The timers step the core often enough for a cancellation to be noticed.
	waitWhile := func(busy func() bool) error {
		for busy() && r.err == nil && ctx.Err() == nil {
			r.stepped.Wait()
		}
		return cmp.Or(r.err, ctx.Err())
	}
	if err := waitWhile(func() bool { return c.snapshot != nil }); err != nil {
		return err
	}
	if c.mode < Standalone { // The tree may then hold what was never committed.
		return errors.New("the server is not part of a quorum")
	}
	var job *SnapshotJob
	r.stepLocked(func() { job = c.startSnapshot() })
	if err := waitWhile(func() bool { return c.snapshot == job }); err != nil {
		return err
	}
	if !job.published {
		return errors.New("the snapshot failed or was interrupted; the server's log has the cause")
	}
	return nil
}
