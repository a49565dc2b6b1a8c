package replica

import (
	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

type heldRequest struct {
	from quorum.Link
	cxid int32
	Request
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
