package session

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A read mostly waits for its znode to come from memory. These fetch the znodes
// of the next few reads together. The state is locked.

const readAhead = 32

// prefetchFrames returns how many bytes of input it has looked through.
func (c *Conn) prefetchFrames(input []byte) int {
	var paths [readAhead][]byte
	count := 0
	d := jute.NewDecoder(input)
	for ; count < readAhead && len(d.Rest()) > 0; count++ {
		paths[count] = protocol.PeekPath(d.Buffer(), requestHeaderSize)
	}
	c.hub.State.Tree.Prefetch(paths[:count], true)
	return len(input) - len(d.Rest())
}

func (c *Conn) prefetchOps(ops []protocol.Op) {
	var paths [readAhead][]byte
	count := min(readAhead, len(ops))
	for i := range count {
		paths[i] = ops[i].Path
	}
	c.hub.State.Tree.Prefetch(paths[:count], true)
}

func (c *Conn) prefetchQueued() {
	if c.queue.Len() < 2 || c.queue.Front().submitted {
		return
	}
	var paths [readAhead][]byte
	count := 0
	for ; count < min(readAhead, c.queue.Len()) && !c.queue.At(count).submitted; count++ {
		paths[count] = protocol.PeekPath(c.queue.At(count).body, 0)
	}
	c.hub.State.Tree.Prefetch(paths[:count], true)
}
