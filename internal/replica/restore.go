package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
)

// ErrCannotRestore is wrapped when a restore is refused, and nothing has changed.
var ErrCannotRestore = errors.New("this server cannot restore")

// Restore makes a snapshot the history of the whole ensemble, and returns once a
// quorum has it. Draft writes that snapshot while the server still serves. Its
// zxid is the start of an epoch far above the current one.
func (r *Replica) Restore(ctx context.Context, zxid protocol.Zxid, draft func(*storage.Store) (*storage.SnapshotWriter, error)) error {
	snapshot, err := draft(r.core.Store)
	if err != nil {
		return err
	}
	defer snapshot.Abort()

	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.core
	// A script that restores each member in turn finds the next one still syncing.
	if err := r.waitForQuorum(ctx); err != nil {
		return fmt.Errorf("%w: it is not part of a quorum: %w", ErrCannotRestore, err)
	}
	if err := c.checkRestore(zxid); err != nil {
		return fmt.Errorf("%w: %w", ErrCannotRestore, err)
	}
	r.stepLocked(func() {
		c.node.Supersede(zxid, func() {
			c.endSnapshot()
			must(snapshot.Install())
			c.reload()
		})
	})
	restored := c.State.Tree
	if err := r.waitForQuorum(ctx); err != nil {
		return fmt.Errorf("no quorum has taken the snapshot yet, though one still may: %w", err)
	}
	if c.State.Tree != restored {
		return errors.New("the other servers elected a leader without this one; restore again")
	}
	return nil
}

func (c *Core) checkRestore(zxid protocol.Zxid) error {
	switch members := c.node.Members(); {
	case members != nil && !members.CanLead(c.Config.ServerID):
		return errors.New("it may not lead; restore a voter, and this server will copy from that")
	case !c.allNative(c.keys):
		return errors.New("some member is not known to be gozk; stop the ensemble and run 'gozk restore'")
	case zxid.Epoch() <= max(c.node.Epoch(), c.State.Tree.Zxid().Epoch()):
		return errors.New("another restore came first")
	}
	return nil
}

// waitForQuorum waits for at most as long as a server may take to sync.
func (r *Replica) waitForQuorum(ctx context.Context) error {
	cfg := r.core.Config
	ctx, cancel := context.WithTimeout(ctx, cfg.Tick*time.Duration(cfg.InitLimit+cfg.SyncLimit))
	defer cancel()
	for r.core.mode < Standalone && r.err == nil && ctx.Err() == nil {
		r.stepped.Wait()
	}
	return cmp.Or(r.err, ctx.Err())
}
