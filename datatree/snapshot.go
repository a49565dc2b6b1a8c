package datatree

import (
	"slices"
	"sync/atomic"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	snapshotPieceBytes = 256 << 10
	snapshotPieceSlots = 64 << 10
	endOfNodes         = "/"
)

// A Snapshot encodes the tree exactly as it was at one zxid, piece by piece, while
// the tree goes on changing: a znode that the scan has not reached is encoded
// just before its first change. The pieces are the sessions, the ACL cache and
// the znodes of a ZooKeeper snapshot.
type Snapshot struct {
	Zxid   protocol.Zxid
	Digest uint64

	tree        *Tree
	head        []byte   // sessions and ACLs, until Next takes them
	early       []byte   // znodes encoded ahead of the scan
	marks       []uint64 // a bit for each ID that is encoded already or is a newer znode
	next, limit nodes.ID
	finished    bool
	backlog     atomic.Int64

	lineage    []nodes.ID
	parent     nodes.ID // siblings tend to be neighbours, so the last one's path is kept
	parentPath []byte
}

// StartSnapshot begins a snapshot. The previous one must have been closed.
func (t *Tree) StartSnapshot() *Snapshot {
	if t.snapshot != nil {
		panic("datatree: a snapshot is already running")
	}
	head := jute.AppendInt32(nil, int32(len(t.sessions)))
	for id, timeoutMs := range t.Sessions() {
		head = jute.AppendInt32(jute.AppendInt64(head, id), timeoutMs)
	}
	limit := t.store.Limit()
	t.snapshot = &Snapshot{
		Zxid: t.zxid, Digest: t.digest.sum, tree: t,
		head: t.acls.appendCache(head), marks: make([]uint64, limit/64+1), next: nodes.Root, limit: limit,
	}
	return t.snapshot
}

// Next appends the next piece, which may be empty. It must not follow Close.
func (s *Snapshot) Next(b []byte) (out []byte, done bool) {
	if s.finished {
		return b, true
	}
	b = append(append(b, s.head...), s.early...)
	s.head, s.early = nil, s.early[:0]
	s.backlog.Store(0)
	full, stop := len(b)+snapshotPieceBytes, s.next+min(s.limit-s.next, snapshotPieceSlots)
	for ; s.next < stop && len(b) < full; s.next++ {
		if s.tree.store.Live(s.next) {
			b = s.appendLineage(b, s.next)
		}
	}
	if s.finished = s.next == s.limit; s.finished {
		b = jute.AppendString(b, endOfNodes)
	}
	return b, s.finished
}

// Backlog returns how many bytes Apply has encoded that Next has not taken. It
// may be called at any time.
func (s *Snapshot) Backlog() int { return int(s.backlog.Load()) }

// Close ends the snapshot, finished or not.
func (s *Snapshot) Close() {
	if s.tree != nil {
		s.tree.snapshot = nil
	}
	s.tree, s.head, s.early, s.marks = nil, nil, nil, nil
	s.backlog.Store(0)
}

// preserve is called before a znode changes.
func (s *Snapshot) preserve(id nodes.ID) {
	if !s.marked(id) {
		s.early = s.appendLineage(s.early, id)
		s.backlog.Store(int64(len(s.early)))
	}
}

func (s *Snapshot) marked(id nodes.ID) bool { return id >= s.limit || s.marks[id/64]>>(id%64)&1 != 0 }

func (s *Snapshot) mark(id nodes.ID) {
	if id < s.limit {
		s.marks[id/64] |= 1 << (id % 64)
	}
}

// appendLineage encodes those of a znode and its ancestors that are unmarked,
// parents first.
func (s *Snapshot) appendLineage(b []byte, id nodes.ID) []byte {
	s.lineage = s.lineage[:0]
	for ; id != nodes.None && !s.marked(id); id = s.tree.store.Parent(id) {
		s.mark(id)
		s.lineage = append(s.lineage, id)
	}
	for _, id := range slices.Backward(s.lineage) {
		b = s.appendNode(b, id)
	}
	return b
}

func (s *Snapshot) appendNode(b []byte, id nodes.ID) []byte {
	store := s.tree.store
	b, mark := jute.BeginBuffer(b)
	if id != nodes.Root {
		// A reused ID cannot mislead this: a newer znode has no unmarked child.
		if parent := store.Parent(id); parent != s.parent {
			s.parent, s.parentPath = parent, store.AppendPath(s.parentPath[:0], parent)
		}
		b = append(append(append(b, s.parentPath...), '/'), store.Name(id)...)
	}
	b = jute.AppendBuffer(jute.EndBuffer(b, mark), store.Data(id))

	var m nodes.Meta
	store.ReadMeta(id, &m)
	b = jute.AppendInt64(b, snapshotACLID(m.ACL))
	b = jute.AppendInt64(jute.AppendInt64(b, m.Czxid), m.Mzxid)
	b = jute.AppendInt64(jute.AppendInt64(b, m.Ctime), m.Mtime)
	b = jute.AppendInt32(jute.AppendInt32(jute.AppendInt32(b, m.Version), m.Cversion), m.Aversion)
	return jute.AppendInt64(jute.AppendInt64(b, m.Owner), m.Pzxid)
}
