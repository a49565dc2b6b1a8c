package quorum

import (
	"bytes"
	"math"
	"time"

	"github.com/gozk/gozk/quorum/membership"
)

const (
	// finalizeWait is how long a quorum waits for a better vote from a voter
	// that may be alive.
	finalizeWait = 200 * time.Millisecond
	firstResend  = 50 * time.Millisecond
	lastResend   = time.Second
)

// noCandidate is the vote of a server that may not lead.
var noCandidate = Candidate{ID: math.MinInt64, Epoch: math.MinInt64, Zxid: math.MinInt64}

// election is Apache's fast leader election. It only picks a likely leader:
// safety comes from discovery, which refuses one whose history is behind.
type election struct {
	round     int64
	candidate Candidate
	// heard is each voter's last word since this election began.
	heard map[int64]Vote
	// absent voters are not worth waiting for, until they speak.
	absent map[int64]bool

	began       time.Duration
	agreed      bool
	agreedSince time.Duration
	resendAt    time.Duration
	resendEvery time.Duration
}

// look ends the current role and starts an election.
func (n *Node) look(reason string) {
	e := &n.election
	if n.serving || e.round == 0 {
		e.began = n.host.Now()
	}
	n.endRole()
	n.Log.Info().Str("reason", reason).Stringer("zxid", n.history.last).Msg("looking for a leader")
	e.round++
	e.heard = map[int64]Vote{}
	e.resendEvery = firstResend
	n.support(n.ownCandidate())
	n.tally()
}

func (n *Node) ownCandidate() Candidate {
	if !n.members.IsVoter(n.ID) {
		return noCandidate
	}
	return n.standing()
}

func (n *Node) support(candidate Candidate) {
	n.election.candidate, n.election.agreed = candidate, false
	n.broadcastVote()
}

func (n *Node) ownVote() Vote {
	return Vote{Role: n.role, Candidate: n.election.candidate, Round: n.election.round, Members: n.membersText}
}

// broadcastVote tells the voters, and once there is a leader the observers too.
func (n *Node) broadcastVote() {
	vote := n.ownVote()
	for _, server := range n.servers {
		if server.ID != n.ID && (n.isVoter(server.ID) || n.serving) {
			n.host.Network.SendVote(server.ID, vote)
		}
	}
	n.election.resendAt = n.host.Now() + n.election.resendEvery
}

func (n *Node) beats(a, b Candidate) bool {
	if !n.members.CanLead(a.ID) {
		return false
	}
	return !n.members.CanLead(b.ID) || a.compare(b) > 0
}

// Unreachable reports that a server's election port could not be dialled.
func (n *Node) Unreachable(id int64) {
	if n.stopped {
		return
	}
	n.markAbsent(id)
	if n.role == Looking {
		delete(n.election.heard, id)
		n.tally()
	} else if n.upstream != nil && n.upstream.phase == greeted && id == n.LeaderID() {
		n.look("the elected leader is unreachable")
	}
}

func (n *Node) markAbsent(id int64) {
	if n.election.absent == nil {
		n.election.absent = map[int64]bool{}
	}
	if n.isVoter(id) {
		n.election.absent[id] = true
	}
}

// ReceiveVote takes one election message.
func (n *Node) ReceiveVote(from int64, vote Vote) {
	if n.stopped || from == n.ID {
		return
	}
	delete(n.election.absent, from)
	n.adoptNewerMembers(from, vote.Members)
	n.yieldTo(from, vote)
	if n.role != Looking && !n.serving && n.isVoter(from) {
		n.election.heard[from] = vote
		if n.decisionFailed(from, vote) {
			n.look("the elected leader lost its support")
		}
	}
	switch {
	case n.role == Looking && n.isVoter(from):
		n.weigh(from, vote)
	case vote.Role == Looking && (n.role != Looking || n.outdates(vote.Members)):
		// An undecided answer to a non-voter only serves to tell it the membership.
		n.host.Network.SendVote(from, n.ownVote())
	}
}

// outdates reports whether the active membership is newer than the one in text.
func (n *Node) outdates(text []byte) bool {
	if !n.Reconfig || bytes.Equal(text, n.membersText) {
		return false
	}
	members, err := membership.Parse(text)
	return err == nil && members.Version() < n.members.Version()
}

func (n *Node) adoptNewerMembers(from int64, text []byte) {
	if !n.Reconfig || n.role != Looking || len(text) == 0 || bytes.Equal(text, n.membersText) {
		return
	}
	members, err := membership.Parse(text)
	if err != nil {
		n.Log.Warn().Err(err).Int64("server", from).Msg("ignoring the membership in a vote")
		return
	}
	before := n.members
	n.activateMembers(members)
	if !n.members.SameMembers(before) {
		n.look("another server knows a newer membership")
	}
}

// weigh takes a voter's message while this server is looking.
func (n *Node) weigh(from int64, vote Vote) {
	e := &n.election
	e.heard[from] = vote
	// A vote can name this server as it was before a restart, in a round that it
	// has forgotten or with a history that it has lost. A new round clears that.
	if vote.Candidate.ID == n.ID && vote.Round >= e.round && (vote.Round > e.round && vote.Role != Looking ||
		vote.Role == Looking && vote.Candidate.compare(n.ownCandidate()) > 0 && n.members.IsVoter(n.ID)) {
		e.round = vote.Round
		n.look("a vote names this server as it was before a restart")
		return
	}
	// A non-voter backs the best candidate too: unknown to it, the membership
	// that the candidate must finish installing may count it.
	if vote.Role == Looking {
		switch {
		case vote.Round > e.round:
			e.round = vote.Round
			if own := n.ownCandidate(); n.beats(vote.Candidate, own) {
				n.support(vote.Candidate)
			} else {
				n.support(own)
			}
		case vote.Round == e.round && n.beats(vote.Candidate, e.candidate):
			n.support(vote.Candidate)
		case vote.Round < e.round || e.candidate.compare(vote.Candidate) > 0:
			// Both ends compare alike, so answers cannot bounce for ever.
			n.host.Network.SendVote(from, n.ownVote())
		}
	}
	n.tally()
}

// backs reports whether a voter's last word was for this round's candidate.
func (n *Node) backs(id int64) bool {
	vote, ok := n.election.heard[id]
	return id == n.ID || ok && vote.Round == n.election.round && vote.Candidate == n.election.candidate
}

// tally decides the election if it can.
func (n *Node) tally() {
	e := &n.election
	if leader, ok := n.sittingLeader(); ok {
		e.round = max(e.round, leader.Round)
		n.decide(leader.Candidate)
		return
	}
	if !n.isVoter(n.ID) || !n.members.CanLead(e.candidate.ID) || !n.isQuorum(n.backs) {
		e.agreed = false
		return
	}
	now := n.host.Now()
	if !e.agreed {
		e.agreed, e.agreedSince = true, now
	}
	if now-e.agreedSince >= finalizeWait || n.nobodyLeftToHear() {
		n.decide(e.candidate)
	}
}

func (n *Node) nobodyLeftToHear() bool {
	for _, id := range n.members.Voters() {
		if !n.backs(id) && !n.election.absent[id] {
			return false
		}
	}
	return true
}

// sittingLeader finds a server that says it leads and would have a quorum with
// this one.
func (n *Node) sittingLeader() (Vote, bool) {
	for _, server := range n.servers {
		leader := n.election.heard[server.ID]
		if leader.Role != Leading || leader.Candidate.ID != server.ID || n.superseding() && leader.Candidate.Epoch < n.standing().Epoch {
			continue
		}
		follows := func(id int64) bool {
			vote := n.election.heard[id]
			return id == n.ID || vote.Role != Looking && vote.Candidate.ID == server.ID
		}
		if n.members.IsQuorum(follows) || n.latestMembers().IsQuorum(follows) {
			return leader, true
		}
	}
	return Vote{}, false
}

// decide takes up the role that the choice of leader implies.
func (n *Node) decide(leader Candidate) {
	n.election.candidate = leader
	if leader.ID == n.ID {
		n.lead()
	} else {
		n.follow()
	}
	n.broadcastVote()
}

// decisionFailed reports whether a vote shows that the chosen leader, which is
// not established yet, never will be.
func (n *Node) decisionFailed(from int64, vote Vote) bool {
	e := &n.election
	if n.role != Leading {
		return from == n.LeaderID() && n.upstream.phase == greeted &&
			(vote.Candidate.ID != from || vote.Role == Looking && vote.Round >= e.round && !n.backs(from))
	}
	mayJoin := func(id int64) bool {
		vote, spoke := e.heard[id]
		// One that is looking gets our answer and can still join.
		return id == n.ID || n.learnerWithID(id) != nil || !e.absent[id] &&
			(!spoke || vote.Role == Looking || vote.Candidate.ID == n.ID)
	}
	return !n.isQuorum(mayJoin)
}

// finishElection runs when the server starts to serve. A joiner needs the
// settled servers to agree on the leader's epoch, which is the new one.
func (n *Node) finishElection() {
	n.election.candidate.Epoch = n.currentEpoch
	if n.isVoter(n.ID) {
		n.broadcastVote()
	}
	n.Log.Info().Stringer("role", n.role).Int64("leader", n.LeaderID()).Int64("epoch", n.currentEpoch).
		Dur("election_ms", n.host.Now()-n.election.began).Msg("serving")
}

func (n *Node) wakeElection(now time.Duration) {
	e := &n.election
	if now >= e.resendAt && !e.agreed {
		e.resendEvery = min(2*e.resendEvery, lastResend)
		n.broadcastVote()
	}
	n.tally()
}
