package replica

import (
	"time"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

// Status is a replica at one moment.
type Status struct {
	Mode Mode
	// InMode is how long it has had that mode.
	InMode time.Duration
	// Zxid is the last one applied, or the start of the epoch if that is later.
	Zxid                         protocol.Zxid
	Znodes, Ephemerals, Sessions int
	DataSize                     int64
	// Digest is the tree's after the transaction DigestZxid.
	Digest           uint64
	DigestZxid       protocol.Zxid
	DigestMismatches int64
	// Members is nil on a standalone server.
	Members *membership.Config
	// Searching is set during an election, and LeaderID is -1 until one has led to serving.
	Searching bool
	LeaderID  int64
	Learners  []quorum.Progress
	// PendingSyncs counts the syncs and session moves that wait on this leader.
	PendingSyncs int
	Activity
}

// Status reports on the replica. Its cost does not depend on the tree.
func (r *Replica) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, tree := r.core, r.core.State.Tree
	status := Status{
		Mode: c.mode, InMode: c.Clock.Elapsed() - c.activity.modeAt, Zxid: max(tree.Zxid(), c.State.EpochStart),
		Znodes: tree.NodeCount(), Ephemerals: tree.EphemeralCount(), Sessions: tree.SessionCount(), DataSize: tree.DataSize(),
		Digest: tree.Digest(), DigestZxid: tree.Zxid(), DigestMismatches: c.digests.mismatches,
		Members: c.node.Members(), Searching: c.node.Searching(), LeaderID: -1, Learners: c.node.Progress(),
		PendingSyncs: c.node.Barriers(), Activity: c.activity,
	}
	if c.mode >= Leader {
		status.LeaderID = c.node.LeaderID()
	}
	return status
}

// DiskUse returns the bytes in snapshots and in logs. It lists the directories.
func (r *Replica) DiskUse() (snapshots, logs int64) { return r.core.Store.Sizes() }

// Deadlines returns when each session would expire, as [Clock.Elapsed] counts.
// Only a leader or a standalone server knows.
func (r *Replica) Deadlines() map[int64]time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	deadlines := map[int64]time.Duration{}
	if lead := r.core.lead; lead != nil {
		for id, session := range lead.sessions {
			if !session.closing {
				deadlines[id] = session.deadline
			}
		}
	}
	return deadlines
}
