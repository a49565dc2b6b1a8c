package replica

import (
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// Status is a replica at one moment.
type Status struct {
	Mode Mode
	// Zxid is the last one applied, or the start of the epoch if that is later.
	Zxid             protocol.Zxid
	Znodes           int
	DigestMismatches int64
	// Members is nil on a standalone server.
	Members *membership.Config
}

// Status reports on the replica.
func (r *Replica) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.core
	return Status{
		Mode: c.mode, Zxid: max(c.State.Tree.Zxid(), c.State.EpochStart), Znodes: c.State.Tree.NodeCount(),
		DigestMismatches: c.digests.mismatches, Members: c.node.Members(),
	}
}
