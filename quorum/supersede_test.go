package quorum_test

import (
	"testing"

	"github.com/gozk/gozk/quorum"
)

// superseding returns a node that stands with a history that ends at 1001:0.
func superseding(t *testing.T) *script {
	s := start(t)
	if err := s.node.Supersede(zxid(1001, 0), func() { s.note("install") }); err != nil {
		t.Fatal(err)
	}
	s.expect()
	return s
}

// answerVote has the other two vote in the node's round, or for its own choice.
func (s *script) answerVote(candidate *quorum.Candidate) {
	vote := s.votes[len(s.votes)-1]
	if candidate != nil {
		vote.Candidate = *candidate
	}
	s.node.ReceiveVote(1, vote)
	s.node.ReceiveVote(3, vote)
}

func (s *script) expectVote(want quorum.Candidate) {
	s.Helper()
	if got := s.votes[len(s.votes)-1].Candidate; got != want {
		s.Fatalf("the node votes for %+v, want %+v", got, want)
	}
}

func TestAHistoryIsReplacedOnlyAfterAQuorumHasPromised(t *testing.T) {
	s := superseding(t)
	s.answerVote(nil)
	one := s.learner(1, 1)
	s.expect("accepted epoch 1002", "1: LEADERINFO 1002:0")
	one.says(quorum.AckEpoch, zxid(1, 9))
	s.expect("install", "current epoch 1002", "1: from disk after 1:9, a SNAP at 0:0 or later")
	s.node.Withdraw()
	s.expect()
}

func TestAWithdrawnHistoryLeavesTheElection(t *testing.T) {
	s := superseding(t)
	s.expectVote(quorum.Candidate{ID: 2, Epoch: 1001, Zxid: zxid(1001, 0)})
	s.answerVote(nil)
	s.learner(1, 1)
	s.skip()
	s.node.Withdraw()
	s.expect("1: close", "flush")
	s.expectVote(quorum.Candidate{ID: 2, Epoch: 1, Zxid: zxid(1, 5)})
}

func TestASyncFromAnotherLeaderEndsTheReplacement(t *testing.T) {
	s := superseding(t)
	s.answerVote(&quorum.Candidate{ID: 3, Epoch: 1002, Zxid: zxid(1, 5)})
	s.dialled.says(quorum.LeaderInfo, zxid(1003, 0))
	s.dialled.says(quorum.Diff, zxid(1, 5))
	s.dialled.says(quorum.NewLeader, zxid(1003, 0))
	s.node.Rejoin("the leader is gone", false)
	s.expectVote(quorum.Candidate{ID: 2, Epoch: 1003, Zxid: zxid(1, 5)})
}

func TestASittingLeaderIsNotFollowedWithAReplacement(t *testing.T) {
	s := superseding(t)
	s.node.ReceiveVote(3, quorum.Vote{Role: quorum.Leading, Round: 1, Candidate: quorum.Candidate{ID: 3, Epoch: 1, Zxid: zxid(1, 5)}})
	s.expect()
}

func TestALeaderYieldsToAVoterWithAReplacement(t *testing.T) {
	s, _ := leading(t)
	restoring := quorum.Vote{Round: 2, Candidate: quorum.Candidate{ID: 3, Epoch: 1002, Zxid: zxid(1002, 0)}}
	s.node.ReceiveVote(9, restoring)
	s.node.ReceiveVote(3, quorum.Vote{Round: 2, Candidate: quorum.Candidate{ID: 3, Epoch: 2, Zxid: zxid(2, 0)}})
	s.expect()
	s.node.ReceiveVote(3, restoring)
	s.expect("serve as looking", "1: close", "flush")
	s.expectVote(restoring.Candidate)
}

func TestNoHistoryIsTakenInAnEpochThatLeadersRefuse(t *testing.T) {
	s := start(t)
	if s.node.Supersede(zxid(1<<21, 0), func() { s.note("install") }) == nil {
		t.Error("the epoch was taken")
	}
	s.expect()
}
