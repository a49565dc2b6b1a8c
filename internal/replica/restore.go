package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
)

var (
	// ErrCannotRestore is wrapped when a restore is refused, and nothing has changed.
	ErrCannotRestore = errors.New("this server cannot restore")
	// ErrOvertaken is wrapped when a restore can succeed in a later epoch.
	ErrOvertaken = fmt.Errorf("%w: another election or restore came first", ErrCannotRestore)
)

// A Restoration is a tree to restore. It has the replica's TreeOptions, and its zxid
// is the start of an epoch far above the current one, which no other member may choose.
type Restoration struct {
	Tree *datatree.Tree
	// Taken is set once the tree is the replica's, even if the restore then fails.
	// The caller may no longer use or close it.
	Taken bool
}

// Restore makes a tree the history of the whole ensemble, and returns once a
// quorum has it. Draft writes its snapshot while the server still serves.
func (r *Replica) Restore(ctx context.Context, from *Restoration, draft func(*storage.Store) (*storage.SnapshotWriter, error)) error {
	zxid := from.Tree.Zxid()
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
		return err
	}
	r.stepLocked(func() {
		err = c.node.Supersede(zxid, func() {
			c.setMode(Down)
			c.endSnapshot()
			must(snapshot.Install())
			c.replaceTree(from.Tree)
			from.Taken = true
		})
	})
	if err != nil {
		return fmt.Errorf("%w: %w; stop the ensemble and run 'gozk restore'", ErrCannotRestore, err)
	}
	err = r.waitForQuorum(ctx)
	r.stepLocked(c.node.Withdraw)
	switch {
	case r.err != nil:
		return fmt.Errorf("the server stopped during the restore: %w", r.err)
	case err != nil && !from.Taken:
		return fmt.Errorf("%w: no quorum elected it: %w", ErrCannotRestore, err)
	case err != nil:
		return fmt.Errorf("no quorum has taken the snapshot yet, though one still may: %w", err)
	case !from.Taken:
		return ErrOvertaken
	case c.State.Tree != from.Tree:
		return errors.New("another leader took over, with or without the snapshot")
	}
	return nil
}

func (c *Core) checkRestore(zxid protocol.Zxid) error {
	switch members := c.node.Members(); {
	case members != nil && !members.CanLead(c.Config.ServerID):
		return fmt.Errorf("%w: it may not lead; restore a voter, and this server will copy from that", ErrCannotRestore)
	case !c.allNative(c.keys):
		return fmt.Errorf("%w: some member is not known to be gozk; stop the ensemble and run 'gozk restore'", ErrCannotRestore)
	case zxid.Epoch() <= max(c.node.Epoch(), c.State.Tree.Zxid().Epoch()):
		return ErrOvertaken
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
