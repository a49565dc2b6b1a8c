package replica

import (
	"bytes"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// leader is what a server keeps only while it leads.
type leader struct {
	sessionTable
	pending *datatree.Pending
	// held requests wait for a reconfig to commit.
	held []heldRequest

	sweptAt time.Duration
	// sweptTo is the last deletion that a sweep proposed.
	sweptTo protocol.Zxid
	// sweepCredit is how many deletions the rate limit allows.
	sweepCredit float64
}

func newLeader(tree *datatree.Tree, now, tick time.Duration) *leader {
	l := &leader{pending: datatree.NewPending(tree), sweptAt: now}
	l.sessionTable = sessionTable{sessions: map[int64]*trackedSession{}, tick: tick, nextCheck: now + tick}
	for id, timeoutMs := range tree.Sessions() {
		l.open(id, timeoutMs, now)
	}
	return l
}

func (l *leader) applied(txn *datatree.Applied, localSessions bool) {
	l.pending.Applied(txn.Zxid)
	// With local sessions an unknown one may write, so remember the closed a while.
	if txn.Type == protocol.OpCloseSession && !localSessions {
		delete(l.sessions, txn.Session)
	}
}

// order gives a request its place in the history. From is the link that it came
// through, or nil. The leader must not be draining.
func (c *Core) order(from quorum.Link, cxid int32, nowMs int64, r *Request) {
	lead := c.lead
	if c.node.Reconfiguring() || len(lead.held) > 0 {
		lead.held = append(lead.held, heldRequest{from, cxid, Request{r.Session, r.Op, bytes.Clone(r.Body), r.Who}})
		return
	}
	if r.Op == protocol.OpSync {
		c.node.Barrier(from)
		return
	}
	zxid, _ := c.node.NextZxid()
	request := datatree.Request{
		TxnHeader: protocol.TxnHeader{Session: r.Session, Cxid: cxid, Zxid: zxid, TimeMs: nowMs, Type: r.Op},
		Body:      r.Body, Who: r.Who,
		// Apache builds its client's reply from the transaction's type. Requests
		// through a gozk server have negative numbers.
		KeepCreate2: cxid >= 0,
	}
	c.checkSession(from, &request)
	txn := quorum.Txn{Zxid: zxid}
	const usualGrowth = 256 // from a request to its transaction
	space := c.space.room(len(r.Body)+usualGrowth, c.node.Released())
	switch {
	case r.Op == protocol.OpReconfig:
		txn.Data, txn.Members = c.prepareReconfig(space, &request)
	case r.Op == protocol.OpDeleteContainer && from != nil:
		txn.Data = lead.pending.Fail(space, request.TxnHeader, protocol.ErrUnimplemented)
	default:
		txn.Data = lead.pending.Prepare(space, &request)
	}
	txn.Data = c.space.keep(zxid, txn.Data)
	c.node.Propose(txn)
}
