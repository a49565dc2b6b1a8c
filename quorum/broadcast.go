package quorum

import (
	"slices"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// NextZxid returns the zxid for the next proposal. There is none unless this
// server leads, nor while it is about to stop leading.
func (n *Node) NextZxid() (protocol.Zxid, bool) {
	if n.leader == nil || !n.serving || n.leader.draining {
		return 0, false
	}
	return max(n.history.last, protocol.EpochStart(n.leader.epoch)) + 1, true
}

// Propose starts to replicate a transaction, whose zxid came from NextZxid.
// Nothing may be proposed while the node is Reconfiguring.
func (n *Node) Propose(txn Txn) {
	if txn.Members != nil {
		n.proposeMembers(txn.Members)
		n.leader.draining = !n.keepsLeader(txn.Members, n.ID)
	}
	if !n.Standalone && txn.Zxid.Counter() >= n.Limits.LastCounter {
		n.leader.draining = true
	}
	n.history.add(txn)
	n.host.Store.Append(txn)
	for _, l := range n.learners {
		if l.phase >= live && !l.Observer {
			l.Link.Send(Packet{Type: Proposal, Zxid: txn.Zxid, Data: txn.Data})
		}
	}
}

// Drain stops proposing, so that a leader can finish what is open before Stop.
func (n *Node) Drain() {
	if n.leader != nil {
		n.leader.draining, n.leader.resigning = true, true
	}
}

// HasFollowers reports whether a quorum of members is in sync with this leader.
func (n *Node) HasFollowers(members *membership.Config) bool {
	return members.IsQuorum(func(id int64) bool { return n.selfOrFollower(id, hasSynced) })
}

func (n *Node) commitAcknowledged() {
	lead := n.leader
	for limit := n.commitLimit(); len(n.history.open()) > 0; {
		oldest := n.history.open()[0]
		if oldest.Zxid > limit {
			break
		}
		// The acknowledgements of a later proposal are the proof that barriers need.
		for len(lead.barriers) > 0 && lead.barriers[0].after < oldest.Zxid {
			n.passBarrier()
		}
		if oldest.Members == nil {
			n.commitRun(limit, lead.barriers)
		} else if !n.commitReconfig(oldest) {
			return
		}
	}
	n.passProvenBarriers()
	if lead.draining && !lead.resigning && len(n.history.open()) == 0 {
		n.look("the epoch has run out of zxids")
	}
}

// commitRun commits up to limit, or to the next barrier or reconfig. The learners
// hear of it all at once, and apply it while this server does.
func (n *Node) commitRun(limit protocol.Zxid, barriers []barrier) {
	if len(barriers) > 0 {
		limit = min(limit, barriers[0].after)
	}
	count := 0
	for open := n.history.open(); count < len(open) && open[count].Zxid <= limit && open[count].Members == nil; count++ {
		n.announceCommit(open[count], n.ID)
	}
	n.host.Network.Dispatch()
	for range count {
		n.host.Service.Apply(n.history.commit())
	}
}

// commitLimit returns the highest zxid that may be committed.
func (n *Node) commitLimit() protocol.Zxid {
	if n.Standalone {
		return n.history.lastSynced
	}
	limit := n.acknowledgedBy(n.members)
	if n.next != nil {
		reconfig := protocol.Zxid(n.next.Version())
		limit = min(limit, max(reconfig-1, n.acknowledgedBy(n.next)))
	}
	return limit
}

// acknowledgedBy returns the highest zxid that a quorum of members has on disk.
func (n *Node) acknowledgedBy(members *membership.Config) protocol.Zxid {
	best := n.history.committed
	for _, voter := range members.Voters() {
		zxid := n.acknowledged(voter)
		if zxid > best && members.IsQuorum(func(id int64) bool { return n.acknowledged(id) >= zxid }) {
			best = zxid
		}
	}
	return best
}

func (n *Node) acknowledged(id int64) protocol.Zxid {
	if id == n.ID {
		return n.history.lastSynced
	}
	if l := n.learnerWithID(id); l != nil && !l.Observer {
		return l.acked
	}
	return protocol.NoZxid
}

// commitReconfig reports whether this server still leads afterwards.
func (n *Node) commitReconfig(txn Txn) bool {
	successor := n.successor(txn)
	stays := n.keepsLeader(txn.Members, n.ID)
	n.activateMembers(txn.Members)
	n.commitOldest(successor)
	if !stays {
		n.handOver(successor, txn.Zxid)
	}
	return stays
}

// keepsLeader reports whether a leader can go on under a new membership.
func (n *Node) keepsLeader(members *membership.Config, id int64) bool {
	before, _ := n.members.Server(id)
	after, _ := members.Server(id)
	return members.CanLead(id) && slices.Equal(quorumAddresses(before), quorumAddresses(after))
}

// successor names the leader of a reconfig's membership: this server if it can
// stay, or else a voter that has the whole history.
func (n *Node) successor(txn Txn) int64 {
	if !n.keepsLeader(txn.Members, n.ID) {
		for _, id := range txn.Members.Voters() {
			if id != n.ID && txn.Members.CanLead(id) && n.acknowledged(id) >= txn.Zxid {
				return id
			}
		}
	}
	return n.ID
}

// handOver goes straight to discovery under the leader that a reconfig named.
func (n *Node) handOver(leader int64, zxid protocol.Zxid) {
	n.Log.Info().Int64("leader", leader).Msg("the new membership changes this server's role or leader")
	if !n.members.CanLead(leader) {
		n.look("the new membership excludes the leader")
		return
	}
	n.election.began = n.host.Now()
	n.endRole()
	n.election.heard = map[int64]Vote{}
	n.decide(Candidate{ID: leader, Epoch: n.currentEpoch, Zxid: zxid})
}
