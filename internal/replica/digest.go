package replica

import (
	"github.com/rs/zerolog"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/protocol"
)

// digestCheck compares the tree with the digests that its leaders computed.
type digestCheck struct {
	// fuzzy is set while the tree may be ahead of the transactions being applied.
	fuzzy bool
	// differs is set while the digests disagree.
	differs bool
	// unhandled is the last transaction that disagreed, until that is acted on.
	unhandled  protocol.Zxid
	mismatches int64
}

func (d *digestCheck) check(txn *datatree.Applied, log zerolog.Logger) {
	if d.fuzzy || !txn.HasDigest {
		return
	}
	if txn.Diverged {
		if !d.differs {
			log.Error().Stringer("zxid", txn.Zxid).Msg("digest mismatch: this server's tree differs from its leader's")
		}
		d.unhandled = txn.Zxid
		d.mismatches++
	}
	d.differs = txn.Diverged
}

// resyncIfDiverged replaces a tree that differs from a gozk leader's. Apache's
// digests can be wrong by its own faults, so under it the alarm is all.
func (c *Core) resyncIfDiverged() {
	zxid := c.digests.unhandled
	if zxid == 0 || c.mode < Standalone {
		return
	}
	c.digests.unhandled = 0
	if c.node.LeaderIsNative() && zxid.Epoch() == c.node.Epoch() {
		c.node.Rejoin("this server's tree differs from its leader's", true)
		c.node.Settle()
	}
}
