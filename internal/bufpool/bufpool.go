// Package bufpool lends large buffers to busy connections, so that quiet ones
// hold next to no memory.
package bufpool

import "sync"

const (
	// Small is the largest buffer that a quiet connection keeps.
	Small = 512
	// Large is the least capacity of a lent buffer.
	Large   = 64 << 10
	largest = 4 << 20
)

// A Pool's zero value is empty. It is safe for concurrent use.
type Pool struct{ pool sync.Pool }

// Get returns an empty buffer.
func (p *Pool) Get() []byte {
	if b, ok := p.pool.Get().(*[]byte); ok {
		return *b
	}
	return make([]byte, 0, Large)
}

// Put takes any buffer, and keeps it if its size is useful.
func (p *Pool) Put(b []byte) {
	if cap(b) >= Large && cap(b) <= largest {
		empty := b[:0]
		p.pool.Put(&empty)
	}
}
