package quorum

import (
	"cmp"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// Options are a node's fixed settings.
type Options struct {
	ID int64
	// Standalone makes the node an ensemble of one with no epochs and no peers.
	Standalone         bool
	Reconfig           bool
	Tick               time.Duration
	InitLimit          int
	SyncLimit          int
	ObserverMasterPort int
	Limits             Limits
	Log                zerolog.Logger
}

// Limits bound a node. Zero values take the defaults.
type Limits struct {
	// HistoryBytes of committed transactions stay in memory for learners.
	HistoryBytes int
	// BacklogBytes may wait for one learner; past that its link is closed.
	BacklogBytes int
	// LastCounter is the zxid counter at which the leader starts a new epoch.
	LastCounter uint32
}

// Recovered is what a node's disk holds at start. All of it has been applied.
type Recovered struct {
	Last                        protocol.Zxid
	AcceptedEpoch, CurrentEpoch int64
	Members, NextMembers        *membership.Config
}

// A Node is one server's part in Zab.
type Node struct {
	Options
	host Host

	acceptedEpoch, currentEpoch int64
	members                     *membership.Config
	next                        *membership.Config // proposed and not yet active
	history                     history

	// These follow from the memberships.
	servers     []membership.Server
	membersText []byte

	role     Role
	serving  bool
	stopped  bool
	election election
	leader   *leadership // while Leading
	upstream *upstream   // while Following or Observing
	learners []*learner
	lastPing time.Duration

	// epochFloor is the highest epoch that a member was seen to have accepted.
	epochFloor    int64
	wantsSnapshot bool
	failedFollows int
	replacement   *replacement
}

// New returns a node that does nothing until Start.
func New(options Options, host Host, disk Recovered) *Node {
	limits := &options.Limits
	limits.HistoryBytes = cmp.Or(limits.HistoryBytes, 4<<20)
	limits.BacklogBytes = cmp.Or(limits.BacklogBytes, 64<<20)
	// Apache's leader never proposes the very last counter.
	limits.LastCounter = cmp.Or(limits.LastCounter, protocol.MaxCounter-1)
	n := &Node{
		Options: options, host: host,
		acceptedEpoch: disk.AcceptedEpoch, currentEpoch: disk.CurrentEpoch,
		members: disk.Members,
	}
	if disk.NextMembers != nil && options.Reconfig && disk.NextMembers.Version() > disk.Members.Version() {
		n.next = disk.NextMembers
	}
	if !options.Standalone {
		n.history.keepBytes = limits.HistoryBytes
	}
	n.history.reset(disk.Last)
	return n
}

// Start begins the first election.
func (n *Node) Start() {
	if n.Standalone {
		n.role, n.leader = Leading, &leadership{}
		n.serve()
		return
	}
	n.announceServers()
	n.look("the server started")
}

// Stop leaves the ensemble without voting again.
func (n *Node) Stop() {
	n.endRole()
	n.closeLearners()
	n.stopped = true
}

// Role returns the role that the node has or is still syncing into.
func (n *Node) Role() Role { return n.role }

// Searching reports whether an election is running.
func (n *Node) Searching() bool { return n.role == Looking && !n.stopped }

// Epoch returns the epoch whose history the node last took on.
func (n *Node) Epoch() int64 { return n.currentEpoch }

// LeaderID returns the leader that the node has settled on, if it is not Looking.
func (n *Node) LeaderID() int64 { return n.election.candidate.ID }

// Open returns the transactions that wait for their commit, until the next event.
func (n *Node) Open() []Txn { return n.history.open() }

// OpenBytes returns the size of the transactions that wait for their commit.
func (n *Node) OpenBytes() int { return n.history.openBytes }

// Released returns the zxid up to which neither the node nor its store will read
// a transaction's Data again.
func (n *Node) Released() protocol.Zxid { return min(n.history.base, n.history.lastSynced) }

// Durable reports that the log is on disk up to zxid.
func (n *Node) Durable(zxid protocol.Zxid) { n.history.lastSynced = zxid }

// Receive takes one packet from a link, and does not retain its Data.
func (n *Node) Receive(link Link, p Packet) {
	if n.upstream != nil && n.upstream.link == link {
		n.fromUpstream(p)
	} else if l := n.learnerOn(link); l != nil {
		n.fromLearner(l, p)
	}
}

// LinkActive reports that a link is making progress. Call it after each batch
// of packets and during a long transfer.
func (n *Node) LinkActive(link Link) {
	if n.upstream != nil && n.upstream.link == link {
		n.upstream.heard = n.host.Now()
	} else if l := n.learnerOn(link); l != nil {
		l.heard = n.host.Now()
	}
}

// LinkClosed reports that a link failed or was closed by its other end.
func (n *Node) LinkClosed(link Link, cause error) {
	if n.upstream != nil && n.upstream.link == link {
		n.upstreamClosed(cause)
	} else if l := n.learnerOn(link); l != nil {
		n.drop(l, cause.Error())
	}
}

// Settle does the work that a batch of events has made possible.
func (n *Node) Settle() {
	if n.leader != nil {
		n.advanceLeader()
	}
	if n.upstream != nil {
		n.acknowledge()
	}
	n.advanceLearners()
	n.host.Network.Dispatch()
}

// Wake runs the timers. Call it every few milliseconds while the node is not
// serving, and several times a tick while it is.
func (n *Node) Wake() {
	if n.stopped || n.Standalone {
		return
	}
	now := n.host.Now()
	n.wakeLearners(now)
	switch {
	case n.leader != nil:
		n.wakeLeader(now)
	case n.upstream != nil:
		n.wakeUpstream(now)
	default:
		n.wakeElection(now)
	}
}

// patience returns how long a link may stay silent.
func (n *Node) patience(synced bool) time.Duration {
	if synced {
		return n.Tick * time.Duration(n.SyncLimit)
	}
	return n.Tick * time.Duration(n.InitLimit)
}

func (n *Node) serve() {
	n.serving, n.failedFollows = true, 0
	if !n.Standalone {
		n.finishElection()
	}
	n.host.Service.Serve(n.role)
}

// endRole stops leading or following. Afterwards the whole history is durable,
// so the node never reports a zxid that a crash could take back.
func (n *Node) endRole() {
	if n.role == Looking {
		return
	}
	if n.serving {
		n.serving = false
		n.host.Service.Serve(Looking)
	}
	n.closeLearners()
	if n.upstream != nil {
		n.leaveUpstream()
	}
	n.role, n.leader = Looking, nil
	n.flush()
}

func (n *Node) flush() {
	n.host.Store.Flush()
	n.history.lastSynced = n.history.last
}

// commitOldest commits one transaction and passes it on to the learners.
// The designated leader matters only if it is a reconfig.
func (n *Node) commitOldest(designated int64) {
	txn := n.history.commit()
	n.announceCommit(txn, designated)
	n.host.Service.Apply(txn)
}

// commitTail commits the transactions left open by an earlier role, once they
// are known to be part of the new leader's history.
func (n *Node) commitTail() {
	for len(n.history.open()) > 0 {
		n.commitOldest(n.LeaderID())
	}
}
