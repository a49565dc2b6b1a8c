package sim

import (
	"strconv"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// wireRules follows one learner's end of a link. The rules are those that make
// Zab safe, and those that an Apache peer would exit or stall without.
type wireRules struct {
	newLeader  bool
	epochStart protocol.Zxid
	acked      protocol.Zxid
	open       []protocol.Zxid
}

func (l *link) checkSent(p quorum.Packet) {
	r, durable := &l.wire, l.store.Durable()
	switch {
	case p.Type == quorum.AckEpoch:
		l.require(l.storedEpoch("acceptedEpoch") == r.epochStart.Epoch(), "server %d acknowledges an epoch that it has not stored", l.id)
		l.require(p.Zxid == durable, "server %d reports %v, but its disk ends at %v", l.id, p.Zxid, durable)
	case p.Type != quorum.Ack:
	case r.acked == 0:
		l.require(p.Zxid == r.epochStart, "server %d acknowledges %v before the new leader", l.id, p.Zxid)
		l.require(l.storedEpoch("currentEpoch") == p.Zxid.Epoch(), "server %d acknowledges a leader before storing its epoch", l.id)
		applied := l.state.Tree.Zxid()
		l.require(applied == durable, "server %d acknowledges a leader with %v applied and %v on disk", l.id, applied, durable)
		r.acked = max(p.Zxid, durable)
	case p.Zxid != r.epochStart:
		l.require(p.Zxid == r.acked+1, "server %d acknowledges %v after %v", l.id, p.Zxid, r.acked)
		l.require(p.Zxid <= durable, "server %d acknowledges %v, but its disk ends at %v", l.id, p.Zxid, durable)
		r.acked = p.Zxid
	}
}

func (l *link) checkReceived(p quorum.Packet) {
	r := &l.wire
	switch p.Type {
	case quorum.LeaderInfo:
		r.epochStart = p.Zxid
	case quorum.FollowerInfo, quorum.ObserverInfo:
		r.newLeader = true // the leader's end has no sync to interrupt
	case quorum.NewLeader:
		l.require(len(r.open) == 0, "server %d is sent open proposals before NEWLEADER", l.id)
		r.newLeader = true
	case quorum.Proposal:
		last := len(r.open) - 1
		l.require(last < 0 || p.Zxid.Follows(r.open[last]), "server %d is sent %v out of order", l.id, p.Zxid)
		r.open = append(r.open, p.Zxid)
	case quorum.Commit, quorum.CommitAndActivate:
		l.require(len(r.open) > 0 && r.open[0] == p.Zxid, "server %d is sent the commit of %v out of order", l.id, p.Zxid)
		r.open = r.open[1:]
	}
}

// storedEpoch reads an epoch file. Without one, the log says the epoch.
func (s *server) storedEpoch(name string) int64 {
	text, err := vfs.ReadFile(s.disk, s.shape.config.DataDir+"/version-2/"+name)
	if err != nil {
		return s.store.Durable().Epoch()
	}
	epoch, _ := strconv.ParseInt(string(text), 10, 64)
	return epoch
}
