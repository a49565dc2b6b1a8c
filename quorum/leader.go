package quorum

import (
	"time"

	"github.com/gozk/gozk/protocol"
)

// gatherWait is how long a new leader waits for a quorum to dial, and a
// follower for its new leader to answer.
const gatherWait = 2 * time.Second

// leadership is the state of one attempt to lead.
type leadership struct {
	since time.Duration
	// epoch is 0 until a quorum has reported what it accepted.
	epoch int64
	// confirmed is set once a quorum accepted the epoch and none of it was ahead.
	confirmed bool
	// draining is set once no more may be proposed in this epoch.
	draining bool
	// resigning is set if the server is about to stop, and will not stand again.
	resigning bool
	barriers  []barrier
	// nonce numbers the pings; an echo shows that its sender still followed.
	nonce protocol.Zxid
}

func (n *Node) lead() {
	n.role, n.leader = Leading, &leadership{since: n.host.Now()}
	n.commitTail()
}

// followerQuorum reports whether this server and the followers that pass the
// test are a quorum.
func (n *Node) followerQuorum(test func(*learner) bool) bool {
	return n.isQuorum(func(id int64) bool { return n.selfOrFollower(id, test) })
}

func (n *Node) selfOrFollower(id int64, test func(*learner) bool) bool {
	if id == n.ID {
		return true
	}
	l := n.learnerWithID(id)
	return l != nil && n.counts(l) && test(l)
}

// counts reports whether a learner can stand for its id in a quorum. An observer
// can while the leader installs a membership that promotes it: it stores the
// epoch and the history as a follower does, and cannot know better yet.
func (n *Node) counts(l *learner) bool {
	return !l.Observer || !n.serving && !n.members.IsVoter(l.ID)
}

// advanceLeader moves discovery and sync on, and then the broadcast.
func (n *Node) advanceLeader() {
	lead := n.leader
	if lead.epoch == 0 && !n.serving && n.followerQuorum(func(l *learner) bool { return l.phase >= greeted }) {
		n.chooseEpoch()
	}
	if lead.epoch != 0 && !lead.confirmed && n.followerQuorum(func(l *learner) bool { return l.promised }) {
		n.confirmEpoch()
	}
	if lead.confirmed && !n.serving && n.followerQuorum(hasSynced) {
		n.establish()
	}
	if n.serving {
		n.commitAcknowledged()
	}
}

func hasSynced(l *learner) bool { return l.phase >= synced }

func (n *Node) chooseEpoch() {
	highest := max(n.acceptedEpoch, n.epochFloor, n.history.last.Epoch())
	for _, l := range n.learners {
		if n.isVoter(l.ID) {
			highest = max(highest, l.acceptedEpoch)
		}
	}
	n.leader.epoch, n.acceptedEpoch = highest+1, highest+1
	n.host.Store.SetAcceptedEpoch(n.acceptedEpoch)
}

func (n *Node) confirmEpoch() {
	n.leader.confirmed = true
	n.installReplacement()
	n.currentEpoch = n.leader.epoch
	n.host.Store.SetCurrentEpoch(n.currentEpoch)
	// A membership from a static file has no version, and any other would replace it.
	if n.latestMembers().Version() == 0 {
		n.proposeMembers(n.members.WithVersion(int64(protocol.EpochStart(n.currentEpoch))))
	}
}

// establish starts the broadcast, once a quorum holds this leader's history.
func (n *Node) establish() {
	n.activateMembers(n.latestMembers())
	if n.members.CanLead(n.ID) {
		n.serve()
	} else {
		n.look("the new membership excludes this leader")
	}
}

// checkPromise counts a learner's acceptance of the epoch. A negative field says
// that it accepted the epoch before, maybe from another leader.
//
// A voter that only the next membership counts cannot be elected, so it may be
// ahead. What it has in excess is not committed: a follower activates a
// membership before it acknowledges anything that needs that one alone, and one
// that has activated it ends this attempt.
func (n *Node) checkPromise(l *learner, history Candidate) {
	if n.leader.confirmed || !n.counts(l) || !n.isVoter(l.ID) || history.Epoch < 0 || history.Zxid < 0 {
		return
	}
	l.promised = true
	if n.Reconfig && l.membersVersion > n.members.Version() {
		if l.membersVersion == n.latestMembers().Version() {
			n.activateMembers(n.next)
		}
		n.look("a follower knows a newer membership")
	} else if n.members.CanLead(l.ID) && history.compareHistory(n.standing()) > 0 {
		n.look("a follower has a more recent history")
	}
}

// checkQuorum steps down if too few followers are left.
func (n *Node) checkQuorum() {
	if n.leader != nil && n.serving && !n.followerQuorum(hasSynced) {
		n.look("the leader lost its quorum")
	}
}

func (n *Node) wakeLeader(now time.Duration) {
	if n.serving {
		return
	}
	for _, l := range n.learners {
		if l.phase >= feeding && l.phase < synced && n.isVoter(l.ID) {
			return // a sync takes as long as it makes progress
		}
	}
	limit := n.patience(false)
	if n.leader.epoch == 0 {
		limit = min(limit, gatherWait)
	}
	if now-n.leader.since > limit {
		n.look("no quorum joined in time")
	}
}
