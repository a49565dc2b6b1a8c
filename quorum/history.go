package quorum

import (
	"sort"

	"github.com/gozk/gozk/protocol"
)

// txnOverhead is what a queued transaction costs beyond its bytes.
const txnOverhead = 48

// history is the end of the log, in memory: the open transactions, preceded by
// the last committed ones, which bring a learner up to date without the disk.
type history struct {
	txns       []Txn
	first      int // txns[first:firstOpen] are committed
	firstOpen  int
	keptBytes  int
	openBytes  int
	keepBytes  int
	base       protocol.Zxid // precedes txns[first]
	committed  protocol.Zxid
	last       protocol.Zxid
	lastSynced protocol.Zxid
}

// reset forgets everything but that the history ends, durably, at zxid.
func (h *history) reset(zxid protocol.Zxid) {
	*h = history{keepBytes: h.keepBytes, base: zxid, committed: zxid, last: zxid, lastSynced: zxid}
}

func (h *history) open() []Txn { return h.txns[h.firstOpen:] }

func (h *history) add(txn Txn) {
	if len(h.txns) == cap(h.txns) && h.first > len(h.txns)/2 {
		kept := copy(h.txns, h.txns[h.first:])
		clear(h.txns[kept:])
		h.txns, h.firstOpen, h.first = h.txns[:kept], h.firstOpen-h.first, 0
	}
	h.txns = append(h.txns, txn)
	h.openBytes += len(txn.Data) + txnOverhead
	h.last = max(h.last, txn.Zxid)
}

// commit commits the oldest open transaction.
func (h *history) commit() Txn {
	txn := h.txns[h.firstOpen]
	h.firstOpen++
	h.openBytes -= len(txn.Data) + txnOverhead
	h.keptBytes += len(txn.Data) + txnOverhead
	h.committed = max(h.committed, txn.Zxid)
	h.forget(h.keepBytes)
	return txn
}

// forget drops committed transactions until at most keep bytes are left.
func (h *history) forget(keep int) {
	for h.keptBytes > keep {
		oldest := &h.txns[h.first]
		h.keptBytes -= len(oldest.Data) + txnOverhead
		h.base = max(h.base, oldest.Zxid)
		*oldest = Txn{}
		h.first++
	}
}

// truncate drops what follows zxid. Whatever remains is durable.
func (h *history) truncate(zxid protocol.Zxid) {
	if zxid < h.committed {
		h.reset(zxid)
		return
	}
	for open := h.open(); len(open) > 0 && open[len(open)-1].Zxid > zxid; open = h.open() {
		h.openBytes -= len(open[len(open)-1].Data) + txnOverhead
		open[len(open)-1] = Txn{}
		h.txns = h.txns[:len(h.txns)-1]
	}
	h.last, h.lastSynced = zxid, zxid
}

// committedAfter returns the committed transactions above zxid and the zxid
// that precedes them, unless some of them are no longer in memory.
func (h *history) committedAfter(zxid protocol.Zxid) (start protocol.Zxid, txns []Txn, ok bool) {
	kept := h.txns[h.first:h.firstOpen]
	i := sort.Search(len(kept), func(i int) bool { return kept[i].Zxid > zxid })
	if i == 0 {
		return h.base, kept, zxid >= h.base
	}
	return kept[i-1].Zxid, kept[i:], true
}
