package quorum

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	// maxStrangers bounds the links that are not known to come from a member.
	maxStrangers = 128
	// maxEpochJump keeps one bad greeting from using up the epochs.
	maxEpochJump = 1 << 20
)

// A phase is how far a learner's link has come. Both of its ends track it.
type phase int

const (
	connected phase = iota
	greeted         // the learner said who it is
	offered         // the leader named its epoch
	accepted        // the learner took the epoch
	feeding         // history is on its way
	live            // NewLeader is sent, and new transactions follow it
	synced          // the learner has the history on disk
	upToDate        // the learner may serve
)

// A Learner is a follower or observer that this server keeps up to date.
type Learner struct {
	Link     Link
	ID       int64
	Observer bool
	// Native is set if it is a gozk server.
	Native bool
}

type learner struct {
	Learner
	phase          phase
	heard          time.Duration
	acceptedEpoch  int64
	membersVersion int64
	promised       bool
	catchup        Catchup
	// syncAt is committed before the sync starts, so that the learner is never
	// told to drop a proposal that it has acknowledged.
	syncAt protocol.Zxid
	acked  protocol.Zxid
	echoed protocol.Zxid
	// ackedBefore is how far it had come at progressAt.
	ackedBefore protocol.Zxid
	progressAt  time.Duration
}

// Learners lists the servers that take their history from this one.
func (n *Node) Learners() (list []Learner) {
	for _, l := range n.learners {
		if l.phase >= feeding {
			list = append(list, l.Learner)
		}
	}
	return list
}

// Accept takes a link that another server dialled. While an election is
// running the link waits for its outcome.
func (n *Node) Accept(link Link) {
	if n.stopped {
		link.Close()
		return
	}
	strangers := slices.DeleteFunc(slices.Clone(n.learners), func(l *learner) bool {
		_, member := n.latestMembers().Server(l.ID)
		return l.phase > connected && (member || n.isVoter(l.ID))
	})
	if len(strangers) >= maxStrangers {
		n.drop(strangers[0], "too many links from servers that are not members")
	}
	n.learners = append(n.learners, &learner{Learner: Learner{Link: link}, heard: n.host.Now(), progressAt: n.host.Now()})
}

func (n *Node) learnerOn(link Link) *learner {
	for _, l := range n.learners {
		if l.Link == link {
			return l
		}
	}
	return nil
}

func (n *Node) learnerWithID(id int64) *learner {
	for _, l := range n.learners {
		if l.ID == id && l.phase > connected {
			return l
		}
	}
	return nil
}

func (n *Node) drop(l *learner, reason string) {
	event := n.Log.Warn().Str("reason", reason).Str("link", fmt.Sprint(l.Link))
	if l.phase > connected {
		event = event.Int64("server", l.ID)
	}
	event.Msg("closing a learner's link")
	l.Link.Close()
	// A new slice, since a caller may be walking the old one.
	n.learners = slices.DeleteFunc(slices.Clone(n.learners), func(other *learner) bool { return other == l })
	l.phase = connected
	n.checkQuorum()
}

func (n *Node) closeLearners() {
	for _, l := range n.learners {
		l.Link.Close()
		l.phase = connected
	}
	n.learners = nil
}

func (n *Node) fromLearner(l *learner, p Packet) {
	switch {
	case p.Type == Ack && l.phase >= synced:
		if p.Zxid > max(n.history.last, protocol.EpochStart(n.currentEpoch)) {
			n.drop(l, "it acknowledged "+p.Zxid.String()+", which was never proposed")
			return
		}
		l.acked = max(l.acked, p.Zxid)
	case p.Type == Ack && l.phase >= feeding:
		// Older servers also acknowledge the history that they are sent.
		if l.phase == live && p.Zxid == protocol.EpochStart(n.currentEpoch) {
			l.phase = synced
		}
	case (p.Type == Request || p.Type == Revalidate) && l.phase == upToDate, p.Type == Keys && l.phase >= accepted && l.Native:
		n.host.Service.FromLearner(l.Link, p)
	case p.Type == Ping && l.phase == upToDate:
		l.echoed = max(l.echoed, p.Zxid)
		n.host.Service.FromLearner(l.Link, p)
	case (p.Type == FollowerInfo || p.Type == ObserverInfo) && l.phase == connected:
		n.greet(l, p)
	case p.Type == AckEpoch && l.phase == offered:
		n.takePromise(l, p)
	default:
		n.drop(l, fmt.Sprintf("unexpected packet of type %d", p.Type))
	}
}

func (n *Node) greet(l *learner, p Packet) {
	g, ok := decodeGreeting(p.Data)
	switch {
	case !ok || p.Zxid < 0 || p.Zxid.Epoch() >= math.MaxInt32-1:
		n.drop(l, "malformed greeting")
		return
	case p.Zxid.Epoch() > n.acceptedEpoch+maxEpochJump:
		n.drop(l, "its epoch is implausibly high")
		return
	case g.id == n.ID:
		n.drop(l, "it claims this server's id")
		return
	case n.Reconfig && g.membersVersion > n.latestMembers().Version() && n.role != Looking:
		n.drop(l, "it knows a newer membership")
		return
	}
	if old := n.learnerWithID(g.id); old != nil {
		n.drop(old, "a newer link has the same server id")
		if n.learnerOn(l.Link) == nil {
			return // that cost the quorum
		}
	}
	l.ID, l.Native, l.Observer = g.id, g.native, p.Type == ObserverInfo
	l.phase, l.acceptedEpoch, l.membersVersion = greeted, p.Zxid.Epoch(), g.membersVersion
	l.catchup = Catchup{native: g.native, Snapshot: g.wantsSnapshot}
}

func (n *Node) takePromise(l *learner, p Packet) {
	d := jute.NewDecoder(p.Data)
	history := Candidate{Epoch: int64(d.Int32()), Zxid: p.Zxid}
	if d.Err() != nil {
		n.drop(l, "malformed epoch acknowledgement")
		return
	}
	l.phase, l.catchup.After = accepted, p.Zxid
	if n.serving && p.Zxid.Epoch() == n.currentEpoch && p.Zxid.Counter() != 0 {
		l.syncAt = p.Zxid
	}
	if n.leader != nil {
		n.checkPromise(l, history)
	}
}

// advanceLearners takes each learner's next step, where its turn has come.
func (n *Node) advanceLearners() {
	for _, l := range n.learners {
		switch {
		case l.phase == greeted && n.upstream != nil && (!l.Observer || n.role == Observing):
			n.drop(l, "this server is not the leader")
		case l.phase == greeted && n.leader != nil && n.leader.epoch != 0:
			n.offerEpoch(l, n.leader.epoch)
		case l.phase == greeted && n.serving:
			n.offerEpoch(l, n.currentEpoch)
		case l.phase == accepted && (n.serving || n.leader.confirmed) && n.history.committed >= l.syncAt:
			n.startSync(l)
		case l.phase == synced && n.serving:
			l.phase, l.heard, l.progressAt = upToDate, n.host.Now(), n.host.Now()
			l.Link.Send(Packet{Type: UpToDate, Zxid: protocol.NoZxid})
		case l.phase >= live && l.Link.Backlog() > n.Limits.BacklogBytes:
			n.drop(l, "it has fallen too far behind")
		}
	}
}

func (n *Node) offerEpoch(l *learner, epoch int64) {
	if _, member := n.latestMembers().Server(l.ID); l.acceptedEpoch > epoch && n.leader != nil && (member || n.isVoter(l.ID)) {
		// It can never join this epoch.
		n.epochFloor = max(n.epochFloor, l.acceptedEpoch)
		n.look(fmt.Sprintf("server %d has accepted the later epoch %d", l.ID, l.acceptedEpoch))
		return
	}
	l.phase, l.heard = offered, n.host.Now()
	l.Link.Send(Packet{Type: LeaderInfo, Zxid: protocol.EpochStart(epoch), Data: encodeLeaderInfo()})
}

// announceCommit tells the live learners, in the form that each expects.
func (n *Node) announceCommit(txn Txn, designated int64) {
	if len(n.learners) == 0 {
		return
	}
	commit, inform := Packet{Type: Commit, Zxid: txn.Zxid}, Packet{Type: Inform, Zxid: txn.Zxid, Data: txn.Data}
	if txn.Members != nil {
		commit.Type, commit.Data = CommitAndActivate, jute.AppendInt64(nil, designated)
		inform.Type, inform.Data = InformAndActivate, slices.Concat(commit.Data, txn.Data)
	}
	for _, l := range n.learners {
		switch {
		case l.phase < live:
		case l.Observer:
			l.Link.Send(inform)
		default:
			l.Link.Send(commit)
		}
	}
}

func (n *Node) ping() {
	n.lastPing = n.host.Now()
	var nonce protocol.Zxid
	if n.leader != nil {
		n.leader.nonce++
		nonce = n.leader.nonce
	}
	for _, l := range n.learners {
		if l.phase == upToDate {
			l.Link.Send(Packet{Type: Ping, Zxid: nonce})
		}
	}
}

func (n *Node) wakeLearners(now time.Duration) {
	for _, l := range n.learners {
		if l.phase != upToDate || l.Observer || l.acked != l.ackedBefore || l.acked >= n.history.last {
			l.ackedBefore, l.progressAt = l.acked, now
		}
		switch limit := n.patience(l.phase == upToDate); {
		case n.learnerOn(l.Link) == nil:
		case now-l.heard > limit:
			n.drop(l, "it was silent for too long")
		case now-l.progressAt > limit:
			n.drop(l, "it acknowledged nothing for too long; its disk may have hung")
		}
	}
	if n.serving && now-n.lastPing >= n.Tick/2 {
		n.ping()
	}
}
