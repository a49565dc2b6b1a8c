// Package replica joins Zab, the store and the tree into one server's copy of
// the service.
//
// A [Core] holds the logic and has no goroutine, so a simulator can step it.
// A [Replica] runs a Core over real sockets, disks and timers.
package replica

import (
	"sync"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/protocol"
)

// A Mode is how the server serves clients.
type Mode int

// The modes.
const (
	Down Mode = iota
	ReadOnly
	Standalone
	Leader
	Follower
	Observer
)

func (m Mode) String() string {
	return [...]string{"down", "read-only", "standalone", "leader", "follower", "observer"}[m]
}

// State is what clients read. Hold the read lock to use it; only the core writes.
type State struct {
	sync.RWMutex
	Tree *datatree.Tree
	// EpochStart is the start of the epoch being served. An Apache leader shows
	// it to clients as a zxid, although no transaction has it.
	EpochStart protocol.Zxid

	key       auth.SessionKey
	allNative bool
}

// Passwords returns the rules for session passwords.
func (s *State) Passwords() auth.Passwords {
	passwords := auth.Passwords{Key: s.key, AllNative: s.allNative}
	if node, ok := s.Tree.Find([]byte(auth.RollbackPath)); ok {
		passwords.Rollback = s.key.Announced(node.Data(), node.Stat().Czxid)
	}
	return passwords
}

// Clients is how a core reaches the client connections. No method may block or
// call back into the core.
type Clients interface {
	// SetMode comes before any request of that mode. Leaving a mode loses the
	// requests in flight, so it must close every connection.
	SetMode(Mode)
	// Changed and SessionClosed are called with the state locked for writing.
	Changed(zxid protocol.Zxid, event protocol.EventType, path []byte, acl []protocol.ACL)
	SessionClosed(session int64)
	// Flush ends a run of changes and completions. The state is not locked, and
	// does not change during the call.
	Flush()
	// Touched lists the sessions that were active since it was last called.
	Touched(report func(session int64, timeoutMs int32))
}

// An Origin is a connection that submits requests.
type Origin interface {
	// Closed origins' requests are dropped, so that none can overtake a lost one.
	Closed() bool
	// Completed answers the oldest request, with the state locked for writing.
	// A write comes with its transaction, which is valid only during the call.
	Completed(code protocol.Code, txn *datatree.Applied)
}

// OpResume asks the leader to move a session to this server. It is answered
// once everything proposed before it is applied here.
const OpResume protocol.Opcode = -1000

// A Request is a write, a sync or a resume. A new or resumed session's Body is
// its int32 timeout. The Body is not retained.
type Request struct {
	Session int64
	Op      protocol.Opcode
	Body    []byte
	Who     []protocol.Identity
}
