package replica

import (
	"fmt"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// maxAppliedPerHold lets readers in, and replies out, during a long run of commits.
const maxAppliedPerHold = 1024

// service is the core as Zab's state machine.
type service struct{ *Core }

func (s service) Apply(txn quorum.Txn) {
	if s.heldFor >= maxAppliedPerHold {
		s.unlockState()
	}
	s.prefetchOpen(txn)
	s.lockState()
	s.applying, s.changed = txn.Zxid, true
	applied, err := s.State.Tree.Apply(txn.Data, s)
	if err != nil {
		must(fmt.Errorf("committed transaction %v cannot be read: %w", txn.Zxid, err))
	}
	s.heldFor += max(len(applied.Results), 1)
	s.digests.check(applied, s.Log)
	if s.lead != nil {
		s.lead.applied(applied, s.Config.LocalSessions)
	}
	if origin := s.inFlight.takeWrite(applied.Session, applied.Cxid); origin != nil {
		origin.Completed(applied.Code, applied)
	}
	if applied.Type == protocol.OpCloseSession {
		s.Clients.SessionClosed(applied.Session)
	}
	if txn.Members != nil {
		s.publishKeys()
	}
}

// Changed passes the tree's changes on to the watches.
func (s service) Changed(event protocol.EventType, path []byte, acl []protocol.ACL) {
	s.Clients.Changed(s.applying, event, path, acl)
}

func (s service) Serve(role quorum.Role) {
	s.lead, s.relayed, s.space = nil, nil, txnSpace{}
	s.inFlight.clear()
	switch role {
	case quorum.Looking:
		s.setMode(Down)
		return
	case quorum.Leading:
		s.lead = newLeader(s.State.Tree, s.Clock.Elapsed(), s.Config.Tick)
	}
	s.reviewKeys()
	if s.Config.Members == nil {
		s.setMode(Standalone)
	} else {
		s.setMode([...]Mode{quorum.Leading: Leader, quorum.Following: Follower, quorum.Observing: Observer}[role])
	}
}

func (s service) BarrierPassed(token any) {
	if link, ok := token.(quorum.Link); ok {
		link.Send(quorum.Packet{Type: quorum.Sync})
	} else {
		s.completeSync()
	}
}

func (s service) Joined(learner quorum.Learner) { s.greetKeys(learner) }

func (s service) FromLearner(link quorum.Link, p quorum.Packet) {
	var err error
	switch p.Type {
	case quorum.Request:
		err = s.takeForwarded(link, p)
	case quorum.Revalidate:
		err = s.takeRevalidation(link, p)
	case quorum.Ping:
		s.takeTouches(p.Data)
	case quorum.Keys:
		err = s.takeKeyReport(p.Data)
	}
	if err != nil {
		s.node.LinkClosed(link, fmt.Errorf("malformed packet of type %d: %w", p.Type, err))
	}
}

func (s service) FromLeader(p quorum.Packet) {
	switch p.Type {
	case quorum.Sync:
		s.completeSync()
	case quorum.Revalidate:
		s.takeVerdict(p)
	case quorum.Ping:
		s.reportTouches(p)
	case quorum.Keys:
		s.takeKeys(p.Data)
	}
}
