package replica

import (
	"fmt"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// reload replaces the tree by the whole stored history.
func (c *Core) reload() protocol.Zxid {
	began := c.Clock.Elapsed()
	recovered, err := c.Store.Recover(&recovery{Core: c})
	c.unlockState()
	must(err)
	if !recovered.HasSnapshot {
		must(c.startSnapshot().finish(false))
		c.endSnapshot()
	}
	c.digests.unhandled = 0 // of the replay, which has logged it
	c.Log.Info().Stringer("zxid", recovered.Last).Int("znodes", c.State.Tree.NodeCount()).
		Dur("load_ms", (c.Clock.Elapsed() - began).Round(time.Millisecond)).Msg("loaded the data directory")
	return recovered.Last
}

// replaceTree frees the old tree. The server is not serving.
func (c *Core) replaceTree(tree *datatree.Tree) {
	c.endSnapshot()
	c.lockState()
	if c.State.Tree != nil {
		c.State.Tree.Close()
	}
	c.State.Tree, c.digests.fuzzy, c.digests.unhandled = tree, false, 0
	c.unlockState()
}

// recovery is the core as the store's replay target.
type recovery struct {
	*Core
	fuzzyUntil protocol.Zxid
	// matched is set if the last digest checked was right.
	matched bool
}

func (r *recovery) Reset() { r.replaceTree(datatree.New(r.treeOptions())) }

func (r *recovery) Load(d *jute.Decoder, zxid protocol.Zxid) error {
	r.Reset() // so that two large trees are never in memory together
	tree, err := datatree.Load(d, zxid, r.treeOptions())
	if err == nil {
		r.replaceTree(tree)
	}
	return err
}

func (r *recovery) FuzzyUntil(zxid protocol.Zxid, digest uint64) error {
	r.fuzzyUntil, r.matched = zxid, digest == r.State.Tree.Digest()
	return nil
}

func (r *recovery) Prefetch(txns [][]byte) {
	r.unlockState()
	for _, txn := range txns {
		r.paths = protocol.AppendTxnPaths(r.paths, txn)
	}
	r.fetchToApply()
}

func (r *recovery) Replay(zxid protocol.Zxid, txn []byte) error {
	r.lockState() // until the next Prefetch, or the end
	previous := r.State.Tree.Zxid()
	applied, err := r.State.Tree.Apply(txn, nil)
	if err != nil || !applied.HasDigest || zxid <= r.fuzzyUntil {
		return err
	}
	// Zxids cannot show that the end of an epoch is missing, but the digest can.
	if applied.Diverged && r.matched && zxid != previous+1 {
		return fmt.Errorf("transactions are missing between %v and %v: the tree's digest no longer matches", previous, zxid)
	}
	r.matched = !applied.Diverged
	r.digests.check(applied, r.Log)
	return nil
}
