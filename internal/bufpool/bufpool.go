// Package bufpool lends large buffers to busy connections, so that quiet ones
// hold next to no memory.
package bufpool

import (
	"math/bits"
	"sync"
)

const (
	// Small is the largest buffer that a quiet connection keeps.
	Small = 512
	// Large is the least capacity of a lent buffer.
	Large = 64 << 10
	// Each class holds buffers twice the size of the last, up to 4 MiB.
	classes = 7
)

// A Pool's zero value is empty. It is safe for concurrent use. Allocate it by itself:
// the runtime keeps a used one, and whatever it is part of, for two collections.
type Pool struct{ byClass [classes]sync.Pool }

// Get returns an empty buffer with room for size bytes.
func (p *Pool) Get(size int) []byte {
	class := bits.Len(uint(max(size-1, 0) / Large))
	if class >= classes {
		return make([]byte, 0, size)
	}
	if b, ok := p.byClass[class].Get().(*[]byte); ok {
		return *b
	}
	return make([]byte, 0, Large<<class)
}

// Put takes any buffer, and keeps it if its size is useful.
func (p *Pool) Put(b []byte) {
	if class := bits.Len(uint(cap(b)/Large)) - 1; class >= 0 && class < classes {
		empty := b[:0]
		p.byClass[class].Put(&empty)
	}
}
