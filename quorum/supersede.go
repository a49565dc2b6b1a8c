package quorum

import (
	"errors"

	"github.com/gozk/gozk/protocol"
)

// A replacement is a history that waits for this server to lead. It is in memory
// only: on disk it could win an election long after a crash, and undo all that
// the others had committed meanwhile.
type replacement struct {
	zxid    protocol.Zxid
	install func()
}

// Supersede calls an election, and stands in it with the history that install
// stores. That ends at the start of a later epoch, which no other server may name.
// Install runs only if a quorum promises to follow this server, and so can commit
// nothing more in an earlier epoch. Call Withdraw when the wait for that is over.
func (n *Node) Supersede(zxid protocol.Zxid, install func()) error {
	if !n.Standalone && zxid.Epoch() > n.currentEpoch+maxEpochJump {
		return errors.New("the other servers would refuse so high an epoch")
	}
	n.endRole()
	n.replacement = &replacement{zxid, install}
	if n.Standalone {
		n.installReplacement()
		n.Start()
		return nil
	}
	n.epochFloor = max(n.epochFloor, zxid.Epoch())
	n.election.began = n.host.Now()
	n.look("a snapshot is being restored")
	return nil
}

// Withdraw gives up a history that Supersede has not installed yet.
func (n *Node) Withdraw() {
	stood := n.superseding()
	if n.replacement = nil; stood {
		n.look("the restore was given up")
	}
}

// superseding ends by itself once another leader has synced this server.
func (n *Node) superseding() bool {
	return n.replacement != nil && n.replacement.zxid.Epoch() > n.currentEpoch
}

// yieldTo steps down for a voter that stands with a replacement, as nothing else
// is in a later epoch than a leader that has its quorum.
func (n *Node) yieldTo(from int64, vote Vote) {
	if n.serving && n.role == Leading && vote.Role == Looking && n.isVoter(from) && vote.Candidate.Epoch > n.currentEpoch {
		n.look("another server is restoring a snapshot")
	}
}

// standing returns the history that this server would lead with.
func (n *Node) standing() Candidate {
	if n.superseding() {
		return Candidate{ID: n.ID, Epoch: n.replacement.zxid.Epoch(), Zxid: n.replacement.zxid}
	}
	return Candidate{ID: n.ID, Epoch: n.currentEpoch, Zxid: n.history.last}
}

// installReplacement comes before the new epoch is current, so that after a
// crash it loses to any epoch that the others begin.
func (n *Node) installReplacement() {
	if n.superseding() {
		n.replacement.install()
		n.history.reset(n.replacement.zxid)
	}
	n.replacement = nil
}
