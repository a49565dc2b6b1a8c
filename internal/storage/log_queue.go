package storage

import (
	"sync"
	"sync/atomic"

	"github.com/gozk/gozk/protocol"
)

// A queue holds the records that Sync has yet to write.
type queue struct {
	mu       sync.Mutex
	entries  []entry
	roll     bool
	growth   growth // since the last snapshot
	unsynced atomic.Int64
}

type entry struct {
	zxid protocol.Zxid
	txn  []byte
	roll bool
}

func (e *entry) size() int { return len(e.txn) + recordOverhead }

type growth struct{ records, bytes int64 }

func (g *growth) add(txn []byte) {
	g.records++
	g.bytes += int64(len(txn) + recordOverhead)
}

// Append queues a transaction for the next Sync. It does no I/O, and keeps
// txn, which must not change, until then.
func (s *Store) Append(zxid protocol.Zxid, txn []byte) {
	q := &s.queue
	q.mu.Lock()
	e := entry{zxid, txn, q.roll}
	q.entries, q.roll = append(q.entries, e), false
	q.growth.add(txn)
	q.unsynced.Add(int64(e.size()))
	q.mu.Unlock()
}

// Roll ends the log file after the records appended so far, and restarts the
// counts of SinceSnapshot. It does no I/O.
func (s *Store) Roll() { s.queue.restart(growth{}) }

// Unsynced returns the bytes that are appended and not yet durable.
func (s *Store) Unsynced() int { return int(s.queue.unsynced.Load()) }

// SinceSnapshot returns how much was replayed or appended since the loaded
// snapshot or the last Roll.
func (s *Store) SinceSnapshot() (records, bytes int64) {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.queue.growth.records, s.queue.growth.bytes
}

// restart sets the growth since the last snapshot. With none, a new file is due.
func (q *queue) restart(g growth) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.growth, q.roll = g, g.records == 0
}

// swap takes the entries, and leaves spare to collect the next ones.
func (q *queue) swap(spare []entry) []entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	entries := q.entries
	q.entries = spare
	return entries
}
