package replica

import (
	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/protocol"
)

const (
	// chunkSize is how much memory is taken at once for new transactions.
	chunkSize = 64 << 10
	// maxChunks are remembered for reuse: enough for the history and the writes in flight.
	maxChunks = 128
)

// A txnSpace is the memory that a leader encodes transactions in. Reusing it
// keeps it in the processor's cache, and spares the garbage collector a cycle
// every few thousand writes.
type txnSpace struct {
	chunks fifo.Queue[txnChunk] // oldest first; the last is being filled
	free   []byte
}

type txnChunk struct {
	memory []byte
	last   protocol.Zxid
}

// room returns an empty slice, most likely with room for a transaction. Nothing
// refers any more to the transactions up to released.
func (s *txnSpace) room(bodySize int, released protocol.Zxid) []byte {
	const slack = 256
	switch need := bodySize + slack; {
	case need > chunkSize/2:
		return make([]byte, 0, need)
	case need <= cap(s.free):
		return s.free
	case s.chunks.Len() > 0 && s.chunks.Front().last <= released:
		s.free = s.chunks.Pop().memory
	default:
		if s.free = make([]byte, 0, chunkSize); s.chunks.Len() == maxChunks {
			s.chunks.Pop()
		}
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
