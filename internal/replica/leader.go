package replica

import (
	"bytes"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

// leader is what a server keeps only while it leads.
type leader struct {
	sessionTable
	pending *datatree.Pending
	space   txnSpace
	// held requests wait for a reconfig to commit.
	held []heldRequest

	sweptAt time.Duration
	// sweptTo is the last deletion that a sweep proposed.
	sweptTo protocol.Zxid
	// sweepCredit is how many deletions the rate limit allows.
	sweepCredit float64
}

type heldRequest struct {
	from quorum.Link
	cxid int32
	Request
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
	if lead := c.lead; c.node.Reconfiguring() || len(lead.held) > 0 {
		lead.held = append(lead.held, heldRequest{from, cxid, Request{r.Session, r.Op, bytes.Clone(r.Body), r.Who}})
		return
	}
	if r.Op == protocol.OpSync {
		c.node.Barrier(from)
		return
	}
	lead := c.lead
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
	space := lead.space.room(len(r.Body), c.node.Released())
	switch {
	case r.Op == protocol.OpReconfig:
		txn.Data, txn.Members = c.prepareReconfig(space, &request)
	case r.Op == protocol.OpDeleteContainer && from != nil:
		txn.Data = lead.pending.Fail(space, request.TxnHeader, protocol.ErrUnimplemented)
	default:
		txn.Data = lead.pending.Prepare(space, &request)
	}
	txn.Data = lead.space.keep(zxid, txn.Data)
	c.node.Propose(txn)
}

// releaseHeld orders the requests that waited for a reconfig.
func (c *Core) releaseHeld() {
	for c.lead != nil && len(c.lead.held) > 0 && !c.node.Reconfiguring() {
		held := c.lead.held
		c.lead.held = nil
		for i := 0; i < len(held) && !c.draining(); i++ {
			c.order(held[i].from, held[i].cxid, c.Clock.UnixMilli(), &held[i].Request)
		}
		c.node.Settle()
	}
}

func (c *Core) checkSession(from quorum.Link, r *datatree.Request) {
	switch r.Type {
	case protocol.OpCreateSession:
		d := jute.NewDecoder(r.Body)
		if timeoutMs := d.Int32(); d.Err() == nil {
			s := c.lead.open(r.Session, timeoutMs, c.Clock.Elapsed())
			s.owner, s.claimed, s.closing = from, true, false
		}
	case protocol.OpCloseSession:
		if s := c.lead.sessions[r.Session]; s != nil {
			s.closing = true
		}
	default:
		code, known := c.lead.check(r.Session, from)
		r.EphemeralCode = code
		if known || !c.Config.LocalSessions {
			r.SessionCode = code
		}
	}
}

func (c *Core) prepareReconfig(b []byte, r *datatree.Request) ([]byte, *membership.Config) {
	members, code := c.checkReconfig(r)
	if code != protocol.OK {
		return c.lead.pending.Fail(b, r.TxnHeader, code), nil
	}
	members = members.WithVersion(int64(r.Zxid))
	return c.lead.pending.Reconfig(b, r.TxnHeader, members.Text()), members
}

func (c *Core) checkReconfig(r *datatree.Request) (*membership.Config, protocol.Code) {
	change, err := protocol.DecodeReconfig(r.Body)
	current := c.node.Members()
	switch {
	case err != nil:
		return nil, protocol.ErrMarshalling
	case !c.Config.ReconfigEnabled:
		return nil, protocol.ErrReconfigDisabled
	case r.SessionCode != protocol.OK:
		return nil, r.SessionCode
	case current == nil:
		return nil, protocol.ErrUnimplemented
	case change.FromVersion != protocol.AnyVersion && change.FromVersion != current.Version():
		return nil, protocol.ErrBadVersion
	}
	minVoters := 1
	if c.Config.StandaloneEnabled {
		minVoters = 2 // a lone voter would restart as a standalone server
	}
	members, err := current.Reconfigure(change, minVoters, c.Config.MultiAddress)
	if err != nil {
		c.Log.Warn().Err(err).Msg("refusing a reconfig")
		return nil, protocol.ErrBadArguments
	}
	if !c.node.HasFollowers(members) {
		return nil, protocol.ErrNewConfigNoQuorum
	}
	tree := c.State.Tree
	if node, ok := tree.Find([]byte(protocol.ConfigPath)); !ok || !tree.Allows(node.ACL(), protocol.PermWrite, r.Who) {
		return nil, protocol.ErrNoAuth
	}
	return members, protocol.OK
}

// sweepContainers deletes empty containers and expired TTL znodes.
func (c *Core) sweepContainers() {
	lead, cfg, now := c.lead, c.Config, c.Clock.Elapsed()
	if now-lead.sweptAt < cfg.ContainerCheckInterval || c.State.Tree.Zxid() < lead.sweptTo {
		return
	}
	perMinute := float64(cfg.ContainerMaxPerMinute)
	lead.sweepCredit = min(perMinute, lead.sweepCredit+perMinute*(now-lead.sweptAt).Minutes())
	lead.sweptAt = now
	if lead.sweepCredit < 1 {
		return
	}
	nowMs := c.Clock.UnixMilli()
	for _, path := range c.State.Tree.Expired(nowMs, cfg.ContainerMaxNeverUsed.Milliseconds(), int(lead.sweepCredit)) {
		if zxid, ok := c.node.NextZxid(); ok {
			c.order(nil, 0, nowMs, &Request{Op: protocol.OpDeleteContainer, Body: []byte(path)})
			lead.sweptTo = zxid
			lead.sweepCredit--
		}
	}
}
