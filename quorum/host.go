// Package quorum is Zab, on Apache ZooKeeper's wire: election, discovery, sync
// and broadcast.
//
// A [Node] is a deterministic value with no socket, file, timer or goroutine.
// Its caller feeds it events, one at a time, and calls [Node.Settle] after each
// batch. The node answers with actions on its [Host], which must carry them out
// in order. From inside one it may end the link whose packet it was given, and
// feed the node nothing else.
package quorum

import (
	"time"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// Host is everything outside a Node.
type Host struct {
	Network Network
	Store   Store
	Service Service
	// Now is a monotonic clock.
	Now func() time.Duration
}

// Network reaches the other servers. No method blocks.
type Network interface {
	// SendVote may lose the vote. A failed dial comes back as [Node.Unreachable].
	SendVote(to int64, vote Vote)
	// Dial opens a link to whichever of a server's addresses answers. Packets
	// may be sent at once; a failure comes back as [Node.LinkClosed].
	Dial(addresses []string) Link
	// SetServers lists every server that may need to be reached, this one included.
	SetServers([]membership.Server)
	// Dispatch starts to send what the links have queued.
	Dispatch()
}

// A Link is an ordered stream of packets between a learner and its leader.
type Link interface {
	// Send queues a packet, which may wait for Dispatch, and does not retain it.
	Send(Packet)
	// Backlog returns how many queued bytes have not left yet.
	Backlog() int
	// Close ends the link after a short attempt to send what is queued.
	Close()
}

// Store is the server's disk. Every method but Copy, Append and SendHistory is
// durable when it returns. A store that fails does not return.
type Store interface {
	// Copy returns a proposal in memory that lasts until [Node.Released] passes it.
	Copy(zxid protocol.Zxid, txn []byte) []byte
	// Append logs a transaction. Its durability comes back as [Node.Durable].
	Append(Txn)
	// Flush makes all appended transactions durable.
	Flush()
	// Truncate drops the history after zxid, from the applied state too, unless
	// the history would not end at zxid.
	Truncate(protocol.Zxid) (ok bool)
	// AdoptSnapshot replaces the applied state, in memory only, by the one that
	// came with the current Snap packet.
	AdoptSnapshot()
	// KeepSnapshot replaces the stored history by the applied state.
	KeepSnapshot()
	// DiscardSnapshot goes back to the stored history and applies all of it.
	DiscardSnapshot()
	// SendHistory streams committed history from disk to a learner. The end
	// comes back as [Node.HistorySent].
	SendHistory(Link, Catchup)
	SetAcceptedEpoch(int64)
	SetCurrentEpoch(int64)
	// SetMembers activates a membership. Latest is the same one, or a later proposal.
	SetMembers(active, latest *membership.Config)
	SetNextMembers(*membership.Config)
}

// Service is the state machine that Zab replicates.
type Service interface {
	// Apply applies a committed transaction.
	Apply(Txn)
	// Serve reports that the server is up to date in a role, or, with Looking,
	// that it no longer is.
	Serve(Role)
	// BarrierPassed returns the token of a [Node.Barrier], in order with Apply.
	BarrierPassed(token any)
	// Joined reports a learner that is about to be sent its history.
	Joined(Learner)
	// FromLearner and FromLeader deliver the packets that are not Zab's own:
	// Request, Revalidate, Sync, Ping and Keys. The service answers a leader's Ping.
	FromLearner(Link, Packet)
	FromLeader(Packet)
}

// A Txn is a transaction that Zab orders without reading it.
type Txn struct {
	Zxid protocol.Zxid
	// Data does not change until [Node.Released] has passed it.
	Data []byte
	// Members is set on a reconfig.
	Members *membership.Config
}
