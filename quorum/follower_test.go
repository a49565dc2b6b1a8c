package quorum_test

import (
	"errors"
	"testing"
	"time"

	"github.com/gozk/gozk/quorum"
)

// following returns a node that has accepted epoch 2 from server 3.
func following(t testing.TB) (*script, *link) {
	s := start(t)
	s.elect(3, zxid(1, 7))
	s.expect("c: FOLLOWERINFO 1:0")
	s.dialled.says(quorum.LeaderInfo, zxid(2, 0))
	s.expect("accepted epoch 2", "c: ACKEPOCH 1:5")
	return s, s.dialled
}

func TestDiffIsDurableBeforeTheEpochAndBothBeforeTheAck(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Diff, zxid(1, 6))
	leader.says(quorum.Proposal, zxid(1, 6))
	leader.says(quorum.Commit, zxid(1, 6))
	s.node.Durable(zxid(1, 6))
	s.expect("log 1:6", "apply 1:6")
	leader.says(quorum.NewLeader, zxid(2, 0))
	s.expect("flush", "current epoch 2", "c: ACK 2:0")
	leader.says(quorum.UpToDate, -1)
	s.expect("c: ACK 2:0", "serve as follower")
	if vote := s.votes[len(s.votes)-1]; vote.Role != quorum.Following || vote.Candidate.Epoch != 2 {
		t.Errorf("a settled vote is %+v; an Apache joiner needs the new epoch in it", vote)
	}
}

func TestProposalsStayOpenAcrossNewLeader(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Diff, zxid(1, 5))
	leader.says(quorum.Proposal, zxid(2, 1))
	leader.says(quorum.Proposal, zxid(2, 2))
	s.node.Durable(zxid(2, 2))
	s.expect("log 2:1", "log 2:2")
	leader.says(quorum.NewLeader, zxid(2, 0))
	s.expect("flush", "current epoch 2", "c: ACK 2:0")
	leader.says(quorum.Commit, zxid(2, 1))
	leader.says(quorum.Proposal, zxid(2, 3))
	leader.says(quorum.UpToDate, -1)
	s.expect("apply 2:1", "log 2:3", "c: ACK 2:0", "serve as follower", "c: ACK 2:1", "c: ACK 2:2")
	s.node.Durable(zxid(2, 3))
	s.expect("c: ACK 2:3")
}

func TestAFuzzySnapshotIsKeptOnlyWithItsTransactions(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Snap, zxid(2, 8))
	for counter := int64(8); counter <= 9; counter++ {
		leader.says(quorum.Proposal, zxid(2, counter))
		leader.says(quorum.Commit, zxid(2, counter))
	}
	leader.says(quorum.Proposal, zxid(2, 10))
	s.expect("adopt snapshot", "apply 2:8", "apply 2:9")
	leader.says(quorum.NewLeader, zxid(2, 0))
	s.expect("keep snapshot", "log 2:10", "flush", "current epoch 2", "c: ACK 2:0")
}

func TestAnInterruptedSnapshotLeavesNoTrace(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Snap, zxid(2, 8))
	s.node.LinkClosed(leader, errors.New("reset"))
	s.expect("adopt snapshot", "c: close", "discard snapshot", "flush")
	if vote := s.votes[len(s.votes)-1]; vote.Candidate != (quorum.Candidate{ID: 2, Epoch: 1, Zxid: zxid(1, 5)}) {
		t.Errorf("it then votes for %+v", vote.Candidate)
	}
}

func TestAHoleInTheHistoryEndsTheLink(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Diff, zxid(1, 7))
	leader.says(quorum.Proposal, zxid(1, 7))
	s.expect("c: close", "flush")
}

func TestAnUnreadableProposalIsNotLogged(t *testing.T) {
	s, leader := following(t)
	leader.says(quorum.Diff, zxid(1, 6))
	s.node.Receive(leader, quorum.Packet{Type: quorum.Proposal, Zxid: zxid(1, 6), Data: txn(zxid(1, 6)).Data[:34]})
	s.expect("c: close", "flush")
}

func TestAnApacheCandidateGetsTheSilenceThatItWaitsFor(t *testing.T) {
	s := start(t)
	s.elect(3, zxid(1, 7))
	s.votes = nil
	for s.now < 300*time.Millisecond {
		s.node.LinkClosed(s.dialled, errors.New("refused"))
		s.pass(20 * time.Millisecond)
	}
	if len(s.votes) > 0 || s.node.Role() != quorum.Following {
		t.Errorf("it sent %d votes and is %v", len(s.votes), s.node.Role())
	}
}

func TestAQuorumWaitsOnlyForVotersThatMayBeAlive(t *testing.T) {
	for _, refused := range []bool{false, true} {
		s := start(t)
		s.node.ReceiveVote(1, quorum.Vote{Round: 1, Candidate: quorum.Candidate{ID: 2, Epoch: 1, Zxid: zxid(1, 5)}})
		if refused {
			s.node.Unreachable(3)
		}
		s.pass(190 * time.Millisecond)
		early := s.node.Role() == quorum.Leading
		s.pass(20 * time.Millisecond)
		if early != refused || s.node.Role() != quorum.Leading {
			t.Errorf("refused=%v: decided early=%v, and is %v", refused, early, s.node.Role())
		}
	}
}
