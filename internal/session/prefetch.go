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
	c.hub.State.Tree.Prefetch(count, true, func(i int) []byte { return paths[i] })
	return len(input) - len(d.Rest())
}

func (c *Conn) prefetchQueued() {
	count := 0
	for count < min(readAhead, c.queue.Len()) && !c.queue.At(count).submitted {
		count++
	}
	c.hub.State.Tree.Prefetch(count, true, func(i int) []byte { return protocol.PeekPath(c.queue.At(i).body, 0) })
}
