package replica

import (
	"slices"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// Checking or applying a write mostly waits for its znode to come from memory.
// These fetch a batch's znodes together first.

// applyAhead is how many open transactions are fetched at a time.
const applyAhead = 64

func (c *Core) prefetchRequests(requests []Request) {
	c.State.Tree.Prefetch(len(requests), false, func(i int) []byte { return protocol.PeekPath(requests[i].Body, 0) })
}

func (c *Core) prefetchOpen(applying protocol.Zxid) {
	if applying <= c.prefetchedTo {
		return
	}
	open := c.node.Open()
	if open = open[:min(len(open), applyAhead)]; len(open) > 0 {
		c.prefetchedTo = open[len(open)-1].Zxid
		c.State.Tree.Prefetch(len(open), false, func(i int) []byte { return protocol.PeekPath(open[i].Data, protocol.TxnHeaderSize) })
	}
}

func (c *Core) prefetchForwarded(packets []quorum.Packet) {
	const headerSize = 16
	if c.lead != nil && slices.ContainsFunc(packets, func(p quorum.Packet) bool { return p.Type == quorum.Request }) {
		c.State.Tree.Prefetch(len(packets), false, func(i int) []byte { return protocol.PeekPath(packets[i].Data, headerSize) })
	}
}
