package quorum_test

import (
	"errors"
	"testing"
	"time"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// leading returns a node that leads epoch 2, with server 1 in sync.
func leading(t testing.TB) (*script, *link) {
	s := start(t)
	s.elect(2, zxid(1, 5))
	one := s.learner(1, 1)
	s.expect("accepted epoch 2", "1: LEADERINFO 2:0")
	one.says(quorum.AckEpoch, zxid(1, 5))
	s.expect("current epoch 2", "1: DIFF 1:5", "1: NEWLEADER 2:0")
	one.says(quorum.Ack, zxid(1, 5)) // as 3.8 does for a diff
	s.expect()
	one.says(quorum.Ack, zxid(2, 0))
	s.expect("serve as leader", "1: UPTODATE -1:-1")
	return s, one
}

func (s *script) propose() protocol.Zxid {
	z, _ := s.node.NextZxid()
	s.node.Propose(txn(z))
	return z
}

func (s *script) join(id int64, last protocol.Zxid) *link {
	l := s.learner(id, 1)
	s.skip()
	l.says(quorum.AckEpoch, last)
	return l
}

func TestACommitNeedsAQuorumOfMembersOnDisk(t *testing.T) {
	s, one := leading(t)
	stranger := s.join(9, zxid(1, 5))
	s.skip()
	stranger.says(quorum.Ack, zxid(2, 0))
	z := s.propose()
	s.skip()
	stranger.says(quorum.Ack, z)
	one.says(quorum.Ack, z)
	s.expect()
	s.node.Durable(z)
	s.expect("1: COMMIT 2:1", "9: COMMIT 2:1", "apply 2:1")
	s.node.LinkClosed(one, errors.New("reset"))
	s.expect("1: close", "serve as looking", "9: close", "flush")
}

func TestASyncNeedsProofOfLeadership(t *testing.T) {
	s, one := leading(t)
	s.node.Barrier("first")
	s.expect("1: PING 0:1")
	s.node.Barrier("second")
	one.says(quorum.Ping, 1)
	s.expect("pass first", "1: PING 0:2")
	z := s.propose()
	s.node.Durable(z)
	one.says(quorum.Ack, z)
	s.expect("log 2:1", "1: PROPOSAL 2:1", "pass second", "1: COMMIT 2:1", "apply 2:1")
}

func TestCommitsAreAnnouncedInRunsBetweenSyncs(t *testing.T) {
	s, one := leading(t)
	s.propose()
	s.propose()
	s.node.Barrier("sync")
	last := s.propose()
	s.skip()
	s.node.Durable(last)
	one.says(quorum.Ack, last)
	s.expect("1: COMMIT 2:1", "1: COMMIT 2:2", "apply 2:1", "apply 2:2", "pass sync", "1: COMMIT 2:3", "apply 2:3")
}

func TestOpenProposalsFollowNewLeader(t *testing.T) {
	s, one := leading(t)
	first := s.propose()
	s.join(3, first) // it had logged that one
	s.propose()
	s.skip()
	s.node.Durable(first)
	one.says(quorum.Ack, first)
	s.expect("1: COMMIT 2:1", "apply 2:1",
		"3: DIFF 2:1", "3: NEWLEADER 2:0", "3: PROPOSAL 2:2")
}

func TestHowALearnerIsSynced(t *testing.T) {
	for last, want := range map[protocol.Zxid][]string{
		zxid(1, 9): {"3: TRUNC 1:5", "3: NEWLEADER 2:0"},
		zxid(1, 2): {"3: from disk after 1:2, a SNAP at 0:0 or later"},
		zxid(2, 0): {"3: from disk after 2:0, a SNAP at 2:0 or later"},
	} {
		s, _ := leading(t)
		s.join(3, last)
		s.expect(want...)
	}
}

func TestAFollowerAheadEndsTheAttempt(t *testing.T) {
	s := start(t)
	s.elect(2, zxid(1, 5))
	s.join(1, zxid(1, 6))
	s.expect("1: close", "flush")
}

func TestAMemberWithALaterEpochBringsANewOne(t *testing.T) {
	s, _ := leading(t)
	s.learner(3, 7)
	s.expect("serve as looking", "1: close", "3: close", "flush")
	for _, from := range []int64{1, 3} {
		s.node.ReceiveVote(from, quorum.Vote{Round: 2, Candidate: quorum.Candidate{ID: 2, Epoch: 2, Zxid: zxid(1, 5)}})
	}
	s.learner(1, 2)
	s.expect("accepted epoch 8", "1: LEADERINFO 8:0")
}

func TestAFollowerWithAHungDiskIsDroppedAndAnotherCanJoin(t *testing.T) {
	s, hung := leading(t)
	z := s.propose()
	s.node.Durable(z)
	three := s.join(3, zxid(1, 5))
	s.expect("3: DIFF 1:5", "3: NEWLEADER 2:0", "3: PROPOSAL 2:1")
	three.says(quorum.Ack, zxid(2, 0))
	three.says(quorum.Ack, z)
	s.expect("1: COMMIT 2:1", "3: COMMIT 2:1", "apply 2:1", "3: UPTODATE -1:-1")
	for range 6 {
		hung.says(quorum.Ping, 1)
		three.says(quorum.Ping, 1)
		s.pass(time.Second)
	}
	if learners := s.node.Learners(); len(learners) != 1 || learners[0].ID != 3 {
		t.Errorf("the learners are %+v", learners)
	}
}

func TestImpossibleZxidsCloseOnlyTheirLink(t *testing.T) {
	s, _ := leading(t)
	s.learner(3, 1<<30)
	s.expect("3: close")
	three := s.join(3, zxid(1, 5))
	s.skip()
	three.says(quorum.Ack, zxid(2, 0))
	three.says(quorum.Ack, zxid(99, 0))
	s.expect("3: close")
}

func TestASlowOrSilentFollowerIsDropped(t *testing.T) {
	s, one := leading(t)
	three := s.join(3, zxid(1, 5))
	s.skip()
	three.backlog = 65 << 20
	s.expect("3: close")
	s.pass(4 * time.Second)
	one.says(quorum.Ping, 1)
	if s.pass(4 * time.Second); s.node.Role() != quorum.Leading {
		t.Fatal("it stepped down within syncLimit")
	}
	if s.pass(2 * time.Second); s.node.Role() != quorum.Looking {
		t.Fatal("it leads without a quorum")
	}
}
