package replica

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// Checking or applying a write mostly waits for its znode to come from memory.
// These fetch a batch's znodes together first.

// applyAhead is how many znodes of open transactions are fetched at a time.
const applyAhead = 64

func (c *Core) prefetchRequests(requests []Request) {
	for i := range requests {
		c.paths = protocol.AppendRequestPaths(c.paths, requests[i].Op, requests[i].Body)
	}
	c.prefetch(false)
}

func (c *Core) prefetchOpen(applying quorum.Txn) {
	if applying.Zxid <= c.prefetchedTo {
		return
	}
	c.paths = protocol.AppendTxnPaths(c.paths, applying.Data)
	for open := c.node.Open(); len(open) > 0 && len(c.paths) < applyAhead; open = open[1:] {
		c.paths, c.prefetchedTo = protocol.AppendTxnPaths(c.paths, open[0].Data), open[0].Zxid
	}
	c.prefetch(true)
}

func (c *Core) prefetchForwarded(packets []quorum.Packet) {
	if c.lead == nil {
		return
	}
	for i := range packets {
		if p := &packets[i]; p.Type == quorum.Request {
			d := jute.NewDecoder(p.Data)
			r, _ := decodeForwarded(&d)
			c.paths = protocol.AppendRequestPaths(c.paths, r.Op, r.Body)
		}
	}
	c.prefetch(false)
}

func (c *Core) prefetch(withData bool) {
	c.State.Tree.Prefetch(c.paths, withData)
	clear(c.paths)
	c.paths = c.paths[:0]
}
