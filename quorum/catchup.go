package quorum

import "github.com/gozk/gozk/protocol"

// A Catchup says what history a learner lacks.
type Catchup struct {
	// After is the last zxid that the learner has.
	After protocol.Zxid
	// Opened is set once Diff, Trunc or Snap has been sent.
	Opened bool
	// Snapshot is set if the learner's own state cannot be built on.
	Snapshot bool

	native bool
	// floor is the lowest zxid that a Snap packet may carry.
	floor protocol.Zxid
}

// Open returns the packet that starts a sync without a snapshot, if there is
// one. Start is the last zxid of this server's history that is not above After.
func (c Catchup) Open(start protocol.Zxid) (Packet, bool) {
	switch {
	case c.Snapshot:
		return Packet{}, false
	case start == c.After:
		return Packet{Type: Diff, Zxid: start}, true
	case start.Counter() == 0 || c.After.Counter() == 0:
		// That names a snapshot and says nothing about the transactions in it.
		return Packet{}, false
	default:
		// Apache exits if it has not logged the target; gozk asks for a snapshot.
		return Packet{Type: Trunc, Zxid: start}, c.native || start.Epoch() == c.After.Epoch()
	}
}

// OpenWithSnapshot returns the packet that precedes a snapshot taken at zxid.
func (c Catchup) OpenWithSnapshot(zxid protocol.Zxid) Packet {
	return Packet{Type: Snap, Zxid: max(zxid, c.floor)}
}

// HistoryPackets returns the packets that give a learner a committed transaction.
func HistoryPackets(zxid protocol.Zxid, txn []byte) [2]Packet {
	return [2]Packet{{Type: Proposal, Zxid: zxid, Data: txn}, {Type: Commit, Zxid: zxid}}
}

func (n *Node) startSync(l *learner) {
	l.phase, l.heard = feeding, n.host.Now()
	if !l.Native && l.catchup.After > n.history.committed {
		// Apache keeps its log after a snapshot, and at its next start would
		// replay an abandoned tail that lies above the snapshot's name.
		l.catchup.floor = protocol.EpochStart(n.currentEpoch)
	}
	n.host.Service.Joined(l.Learner)
	n.continueSync(l)
}

// HistorySent reports that a [Store.SendHistory] has come as far as zxid.
func (n *Node) HistorySent(link Link, zxid protocol.Zxid) {
	if l := n.learnerOn(link); l != nil {
		l.catchup.After, l.catchup.Opened, l.heard = zxid, true, n.host.Now()
		n.continueSync(l)
	}
}

// continueSync finishes the sync from memory if it can. Until then the learner
// reads from disk at its own pace, and costs this server no memory.
func (n *Node) continueSync(l *learner) {
	start, txns, inMemory := n.history.committedAfter(l.catchup.After)
	if inMemory && !l.catchup.Opened {
		var opening Packet
		if opening, inMemory = l.catchup.Open(start); inMemory {
			l.Link.Send(opening)
		} else {
			l.catchup.Snapshot = true
		}
	}
	if !inMemory {
		n.host.Store.SendHistory(l.Link, l.catchup)
		return
	}
	for _, txn := range txns {
		for _, p := range HistoryPackets(txn.Zxid, txn.Data) {
			l.Link.Send(p)
		}
	}
	// The learner activates this membership when it starts to serve, so an
	// established leader names only what is committed.
	members := n.latestMembers()
	if n.serving {
		members = n.members
	}
	if l.Native && n.Reconfig {
		l.Link.Send(Packet{Type: ActiveMembers, Data: n.membersText})
	}
	l.phase, l.acked = live, n.history.committed
	l.Link.Send(Packet{Type: NewLeader, Zxid: protocol.EpochStart(n.currentEpoch), Data: members.Text()})
	if !l.Observer {
		for _, txn := range n.history.open() {
			l.Link.Send(Packet{Type: Proposal, Zxid: txn.Zxid, Data: txn.Data})
		}
	}
}
