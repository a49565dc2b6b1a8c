package server

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/gozk/gozk/internal/bufpool"
)

// Frames of over largeFrame share largeFrameBytes among all connections.
const (
	largeFrame      = 256 << 10
	largeFrameBytes = 64 << 20
)

// input holds the bytes that have been read and not yet consumed.
type input struct {
	pool     *bufpool.Pool
	buf      []byte
	consumed int
	budget   *semaphore.Weighted
	reserved int64
	// quiet counts the reads in a row that a small buffer would have held.
	quiet int
}

// quietReads in a row mean that a burst is over.
const quietReads = 2

func (in *input) unread() []byte { return in.buf[in.consumed:] }

// room returns where to read the rest of a frame of need bytes. The buffer grows
// with what has arrived, not with what a length field promises.
func (in *input) room(need int) []byte {
	unread, filled := in.unread(), len(in.buf) == cap(in.buf)
	next := in.buf[:0]
	switch {
	case in.buf == nil, cap(in.buf) > bufpool.Small && in.quiet >= quietReads && need <= bufpool.Small:
		next = make([]byte, 0, bufpool.Small)
	case filled && cap(in.buf) == bufpool.Small:
		next = in.pool.Get(bufpool.Large)
	case len(unread) == cap(in.buf):
		next = in.pool.Get(min(4*cap(in.buf), need))
	}
	if in.consumed > 0 || cap(next) != cap(in.buf) {
		next = append(next, unread...)
		if cap(next) != cap(in.buf) {
			in.pool.Put(in.buf)
		}
		in.buf, in.consumed = next, 0
	}
	if in.reserved > 0 {
		return in.buf[len(in.buf):need] // nothing may follow a large frame
	}
	return in.buf[len(in.buf):cap(in.buf)]
}

// mustReserve reports whether a large frame has filled the buffer.
func (in *input) mustReserve(need int) bool {
	return need > largeFrame && cap(in.buf) >= bufpool.Large && len(in.unread()) == cap(in.buf)
}

// reserve waits for room for a whole frame. Those who have it release it when
// their frame is done or their connection ends.
func (in *input) reserve(need int) {
	in.reserved = int64(min(need, largeFrameBytes))
	_ = in.budget.Acquire(context.Background(), in.reserved)
	old := in.buf
	in.buf, in.consumed = append(in.pool.Get(need), in.unread()...), 0
	in.pool.Put(old)
}

// release gives up a large frame's buffer, which holds nothing else.
func (in *input) release() {
	if in.reserved > 0 {
		in.budget.Release(in.reserved)
		in.pool.Put(in.buf)
		in.buf, in.consumed, in.reserved = nil, 0, 0
	}
}

// add takes the n bytes that were read into room.
func (in *input) add(n int) {
	in.buf = in.buf[:len(in.buf)+n]
	if in.quiet++; len(in.buf) >= bufpool.Small {
		in.quiet = 0
	}
}
