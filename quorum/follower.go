package quorum

import (
	"errors"
	"fmt"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// openSync takes the packet that says how the leader's history relates to ours.
func (n *Node) openSync(p Packet) error {
	u := n.upstream
	u.phase = feeding
	switch p.Type {
	case Snap:
		u.unsaved, u.lastSaved = true, n.history.last
		n.host.Store.AdoptSnapshot()
		n.history.reset(p.Zxid)
		n.Log.Info().Stringer("zxid", p.Zxid).Msg("syncing by SNAP")
	case Trunc:
		if p.Zxid > n.history.last || !n.host.Store.Truncate(p.Zxid) {
			n.wantsSnapshot = true
			return fmt.Errorf("the history cannot be cut at %v", p.Zxid)
		}
		n.history.truncate(p.Zxid)
		n.Log.Info().Stringer("zxid", p.Zxid).Msg("syncing by TRUNC")
	default:
		n.Log.Info().Stringer("zxid", n.history.last).Msg("syncing by DIFF")
	}
	n.commitTail()
	return nil
}

// finishSync takes NewLeader. The order is what makes Zab safe: the history is
// durable, then the epoch, and only then is the leader told.
func (n *Node) finishSync(p Packet) error {
	u := n.upstream
	if p.Zxid != protocol.EpochStart(u.epoch) {
		return fmt.Errorf("it announced %v in epoch %d", p.Zxid, u.epoch)
	}
	u.members = n.members
	if n.Reconfig && len(p.Data) > 0 {
		members, err := membership.Parse(p.Data)
		if err != nil {
			return err
		}
		u.members = members
	}
	// A stored history that holds a reconfig must never lack its membership.
	if u.members.Version() > n.latestMembers().Version() {
		n.proposeMembers(u.members)
	}
	if u.unsaved {
		n.host.Store.KeepSnapshot()
		u.unsaved, n.wantsSnapshot = false, false
		n.history.forget(0)
		for _, txn := range n.history.open() {
			n.host.Store.Append(txn)
		}
	}
	n.flush()
	if !n.isOpen(n.latestMembers()) {
		n.proposeMembers(u.members)
	}
	if n.currentEpoch != u.epoch {
		n.currentEpoch = u.epoch
		n.host.Store.SetCurrentEpoch(u.epoch)
	}
	u.link.Send(Packet{Type: Ack, Zxid: p.Zxid})
	u.phase, u.acked = synced, max(n.history.committed, p.Zxid)
	return nil
}

// isOpen reports whether the reconfig that proposed members awaits its commit.
func (n *Node) isOpen(members *membership.Config) bool {
	zxid := protocol.Zxid(members.Version())
	return zxid > n.history.committed && zxid <= n.history.last && zxid.Counter() != 0
}

func (n *Node) becomeUpToDate() {
	u := n.upstream
	u.phase = upToDate
	u.link.Send(Packet{Type: Ack, Zxid: protocol.EpochStart(u.epoch)})
	if !n.isOpen(u.members) {
		n.activateMembers(u.members)
	}
	if n.learnerRole() != n.role {
		n.handOver(n.LeaderID(), n.history.last)
		return
	}
	n.serve()
}

func (n *Node) takeProposal(zxid protocol.Zxid, data []byte) error {
	u := n.upstream
	// Once logged, a record that cannot be read would stop every later start.
	if err := u.decoded.Decode(data); err != nil {
		return err
	}
	if u.decoded.Zxid != zxid || zxid.Epoch() > u.epoch {
		return fmt.Errorf("proposal %v is malformed", zxid)
	}
	// A fuzzy snapshot is followed by transactions that it may already hold.
	if overlaps := u.unsaved && zxid <= n.history.last; !overlaps && !zxid.Follows(n.history.last) {
		n.wantsSnapshot = u.phase == feeding
		return fmt.Errorf("proposal %v does not follow %v", zxid, n.history.last)
	}
	txn := Txn{Zxid: zxid, Data: n.host.Store.Copy(zxid, data)}
	if text, ok := protocol.ProposedConfig(data); ok {
		members, err := membership.Parse(text)
		if err != nil {
			return err
		}
		txn.Members = members
		if members.Version() > n.latestMembers().Version() {
			n.proposeMembers(members)
		}
	}
	n.history.add(txn)
	if !u.unsaved {
		n.host.Store.Append(txn)
	}
	return nil
}

func (n *Node) takeInform(p Packet) error {
	commit := Packet{Type: Commit, Zxid: p.Zxid}
	if p.Type == InformAndActivate {
		d := jute.NewDecoder(p.Data)
		commit.Type, commit.Data, p.Data = CommitAndActivate, d.Take(8), d.Rest()
	}
	if err := n.takeProposal(p.Zxid, p.Data); err != nil {
		return err
	}
	return n.takeCommit(commit)
}

func (n *Node) takeCommit(p Packet) error {
	open := n.history.open()
	if len(open) == 0 || open[0].Zxid != p.Zxid {
		return fmt.Errorf("commit %v is not for the oldest open proposal", p.Zxid)
	}
	if p.Type == Commit {
		n.commitOldest(n.LeaderID())
		return nil
	}
	d := jute.NewDecoder(p.Data)
	designated, members := d.Int64(), open[0].Members
	if d.Err() != nil || members == nil {
		return errors.New("malformed activation of a membership")
	}
	stays := designated == n.LeaderID() && n.keepsLeader(members, designated)
	n.activateMembers(members)
	n.commitOldest(designated)
	if n.Reconfig && (!stays || n.learnerRole() != n.role) {
		n.handOver(designated, p.Zxid)
	}
	return nil
}

// acknowledge sends one Ack for each proposal that has become durable, in
// order, as an Apache leader requires.
func (n *Node) acknowledge() {
	u := n.upstream
	// Under Apache, the membership is not known to be active until UpToDate.
	if u.phase < synced || u.phase == synced && !u.native || n.role == Observing {
		return
	}
	for u.acked < n.history.lastSynced {
		u.acked++
		u.link.Send(Packet{Type: Ack, Zxid: u.acked})
	}
}
