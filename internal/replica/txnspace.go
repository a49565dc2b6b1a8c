package replica

import (
	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/internal/hugepage"
	"github.com/gozk/gozk/protocol"
)

const (
	// chunkSize is how much memory is taken at once for new transactions.
	chunkSize = 64 << 10
	// A server that needs more than fewChunks moves to a slab of slabPages,
	// which is enough for the history and the writes in flight.
	fewChunks = 16
	slabPages = 4
)

// A txnSpace is the memory that holds transactions until they are logged, applied
// and out of the history. Reusing it spares the garbage collector a cycle every
// few thousand writes.
type txnSpace struct {
	chunks fifo.Queue[txnChunk] // oldest first
	free   []byte
	slab   []byte // what is not in chunks yet
}

type txnChunk struct {
	memory []byte
	last   protocol.Zxid
}

// room returns an empty slice with room for size bytes. Nothing refers any more
// to the transactions up to released.
func (s *txnSpace) room(size int, released protocol.Zxid) []byte {
	switch {
	case size > chunkSize/2:
		return make([]byte, 0, size)
	case size <= cap(s.free):
		return s.free
	case s.chunks.Len() > 0 && s.chunks.Front().last <= released:
		s.free = s.chunks.Pop().memory
	case s.slab == nil && s.chunks.Len() < fewChunks:
		s.free = make([]byte, 0, chunkSize)
	case s.slab == nil:
		*s = txnSpace{slab: hugepage.Make(slabPages)}
		fallthrough
	case len(s.slab) > 0:
		s.free, s.slab = s.slab[:0:chunkSize], s.slab[chunkSize:]
	default:
		return make([]byte, 0, size)
	}
	s.chunks.Push(txnChunk{memory: s.free})
	return s.free
}

// keep takes a transaction out of the room that it was written to.
func (s *txnSpace) keep(zxid protocol.Zxid, txn []byte) []byte {
	if cap(s.free) > 0 && &txn[0] == &s.free[:1][0] {
		s.free = s.free[len(txn):len(txn)]
		s.chunks.At(s.chunks.Len() - 1).last = zxid
	}
	return txn[:len(txn):len(txn)]
}
