package sim

import (
	"slices"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// ledger is what the ensemble has promised, as seen from outside.
type ledger struct {
	entries        []entry
	register       protocol.Zxid // its latest change that any client saw
	membersVersion int64
	ended          map[int64]bool
	leaders        map[int64]int64 // by epoch
	lastEpoch      int64
	// served holds each state that any server could have shown a client.
	served     map[protocol.Zxid]uint64
	lastServed protocol.Zxid
}

// An entry is an acknowledged create.
type entry struct {
	path  []byte
	zxid  protocol.Zxid
	owner int64
}

func newLedger() ledger {
	return ledger{ended: map[int64]bool{}, leaders: map[int64]int64{}, served: map[protocol.Zxid]uint64{}}
}

func (l *ledger) endSession(id int64) { l.ended[id] = true }

// checkServer runs after each step.
func (s *server) checkServer() {
	mode, l := s.core.Mode(), &s.ledger
	if !s.serving() {
		return
	}
	tree, epoch := s.state.Tree, s.core.Node().Epoch()
	if mode <= replica.Leader && (l.leaders[epoch] != s.id || s.ledEpoch != epoch+1) {
		s.require(l.leaders[epoch] == 0 || mode == replica.Standalone, "servers %d and %d both led epoch %d", l.leaders[epoch], s.id, epoch)
		l.leaders[epoch], s.ledEpoch = s.id, epoch+1
		s.report["epoch"]++
		if epoch >= l.lastEpoch { // an earlier one may only just have heard from its quorum
			l.lastEpoch = epoch
			s.checkHolds()
		}
	}
	digest, seen := l.served[tree.Zxid()]
	s.require(!seen || digest == tree.Digest(), "server %d has a different tree at %v", s.id, tree.Zxid())
	if !seen {
		l.served[tree.Zxid()], l.lastServed = tree.Digest(), max(l.lastServed, tree.Zxid())
	}
}

// checkHolds requires that a server has everything that was ever shown or
// acknowledged.
func (s *server) checkHolds() {
	tree, l := s.state.Tree, &s.ledger
	s.require(tree.Zxid() >= l.lastServed, "server %d ends at %v, but %v was served", s.id, tree.Zxid(), l.lastServed)
	root, _ := tree.Find([]byte(register))
	s.require(root.Stat().Mzxid >= l.register, "server %d lost the set at %v", s.id, l.register)
	s.require(s.members == nil || s.members.Version() >= l.membersVersion, "server %d lost the reconfig %#x", s.id, l.membersVersion)
	for _, e := range l.entries {
		node, found := tree.Find(e.path)
		if _, alive := tree.Session(e.owner); e.owner != 0 && !alive {
			s.require(!found, "server %d keeps %s after its session", s.id, e.path)
		} else if !found || node.Stat().Czxid != e.zxid {
			s.require(false, "server %d lost %s, acknowledged at %v", s.id, e.path, e.zxid)
		}
	}
}

func (w *world) clientsProgressed() bool {
	return !slices.ContainsFunc(w.clients, func(c *client) bool { return !c.progressed })
}

func (w *world) quiesce() {
	for _, c := range w.clients {
		c.stopped = true
	}
}

// converged reports whether every server, member or not, serves the same history.
func (w *world) converged() bool {
	leader := w.leader()
	return leader != nil && !slices.ContainsFunc(w.servers, func(s *server) bool {
		return !s.serving() || s.core.Node().Epoch() != leader.core.Node().Epoch() || s.core.Load() > 0 ||
			s.state.Tree.Zxid() != leader.state.Tree.Zxid()
	})
}

func (w *world) checkFinalState() {
	leader := w.leader()
	for _, s := range w.servers {
		s.checkHolds()
		w.require(slices.Equal(contents(s.state.Tree), contents(leader.state.Tree)), "servers %d and %d hold different znodes or sessions", s.id, leader.id)
		w.require(s.members == nil || s.members.Version() == leader.members.Version(), "servers %d and %d differ on the membership", s.id, leader.id)
		w.require(slices.Equal(s.state.Passwords().Key, leader.state.Passwords().Key) || s.state.Passwords().Key == nil ||
			leader.state.Passwords().Key == nil, "servers %d and %d have different session keys", s.id, leader.id)
	}
}

// contents lists a tree without relying on its digest.
func contents(tree *datatree.Tree) (lines []string) {
	root, _ := tree.Find([]byte(register))
	names := jute.NewDecoder(root.AppendChildren(nil))
	for _, name := range append(names.Buffers(), nil) {
		node, _ := tree.Find(append([]byte("/"), name...))
		stat := node.Stat()
		lines = append(lines, string(name)+string(node.Data())+string(stat.Append(nil)))
	}
	for id, timeoutMs := range tree.Sessions() {
		lines = append(lines, string(jute.AppendInt32(jute.AppendInt64(nil, id), timeoutMs)))
	}
	slices.Sort(lines)
	return lines
}
