package replica

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// Checking or applying a write mostly waits for its znode to come from memory.
// These fetch the znodes of the next few writes together first.

// fetchAhead znodes are fetched at a time. Many more would leave the cache before their turn.
const fetchAhead = 64

// prefetchRequests returns how many requests it has covered.
func (c *Core) prefetchRequests(requests []Request) (covered int) {
	if c.lead == nil {
		return len(requests)
	}
	for ; covered < len(requests) && len(c.paths) < fetchAhead; covered++ {
		c.paths = protocol.AppendRequestPaths(c.paths, requests[covered].Op, requests[covered].Body)
	}
	c.fetchToPrepare()
	return covered
}

// prefetchForwarded returns how many packets it has covered.
func (c *Core) prefetchForwarded(packets []quorum.Packet) (covered int) {
	if c.lead == nil {
		return len(packets)
	}
	for ; covered < len(packets) && len(c.paths) < fetchAhead; covered++ {
		if p := &packets[covered]; p.Type == quorum.Request {
			d := jute.NewDecoder(p.Data)
			r, _ := decodeForwarded(&d)
			c.paths = protocol.AppendRequestPaths(c.paths, r.Op, r.Body)
		}
	}
	c.fetchToPrepare()
	return covered
}

func (c *Core) prefetchOpen(applying quorum.Txn) {
	if applying.Zxid <= c.prefetchedTo {
		return
	}
	c.paths = protocol.AppendTxnPaths(c.paths, applying.Data)
	for open := c.node.Open(); len(open) > 0 && len(c.paths) < fetchAhead; open = open[1:] {
		c.paths, c.prefetchedTo = protocol.AppendTxnPaths(c.paths, open[0].Data), open[0].Zxid
	}
	c.fetchToApply()
}

func (c *Core) fetchToPrepare() {
	c.lead.pending.Prefetch(c.paths)
	c.dropPaths()
}

func (c *Core) fetchToApply() {
	c.State.Tree.Prefetch(c.paths, true)
	c.dropPaths()
}

func (c *Core) dropPaths() {
	clear(c.paths)
	c.paths = c.paths[:0]
}
