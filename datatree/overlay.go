package datatree

import (
	"bytes"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/protocol"
)

// Past these sizes, memory that a burst needed is not kept for reuse.
const (
	maxIdleDrafts   = 1 << 15
	maxIdlePathSize = 1 << 10
)

// An overlay holds the latest state of each path that an unapplied transaction
// has touched. Other paths are as the tree has them.
type overlay struct {
	tree   *Tree
	index  nodes.Index
	drafts []*draft // by number; 0 is unused
	idle   []*draft
	uses   queue[use]
	births queue[use] // the uses that made ephemerals
	undo   []undo     // of the transaction being prepared
}

type draft struct {
	draftState
	path    []byte
	hash    uint32
	number  nodes.ID
	lastUse protocol.Zxid
}

type draftState struct {
	nodes.Meta
	acl    []protocol.ACL
	exists bool
}

type use struct {
	zxid  protocol.Zxid
	draft *draft
}

type undo struct {
	draft *draft
	state draftState
}

func newOverlay(t *Tree) overlay {
	return overlay{tree: t, index: nodes.NewIndex(), drafts: []*draft{nil}}
}

func (o *overlay) find(hash uint32, path []byte) *draft {
	return o.drafts[o.index.Find(hash, func(n nodes.ID) bool { return bytes.Equal(o.drafts[n].path, path) })]
}

// touch returns the state at path, for transaction zxid to read and change.
func (o *overlay) touch(path []byte, zxid protocol.Zxid) *draft {
	path = storedPath(path)
	hash := o.index.Hash(path)
	d := o.find(hash, path)
	if d == nil {
		d = o.copyFromTree(hash, path)
	} else if d.lastUse == zxid {
		return d
	}
	d.lastUse = zxid
	o.uses.push(use{zxid, d})
	o.undo = append(o.undo, undo{d, d.draftState})
	return d
}

func (o *overlay) copyFromTree(hash uint32, path []byte) *draft {
	if len(o.idle) == 0 {
		d := &draft{number: nodes.ID(len(o.drafts))}
		o.drafts, o.idle = append(o.drafts, d), append(o.idle, d)
	}
	d := o.idle[len(o.idle)-1]
	o.idle = o.idle[:len(o.idle)-1]
	d.path, d.hash = append(d.path[:0], path...), hash
	o.index.Add(hash, d.number)
	id := o.tree.store.Find(path)
	if d.exists = id != nodes.None; d.exists {
		o.tree.store.ReadMeta(id, &d.Meta)
		d.acl = o.tree.acls.list(d.ACL)
	}
	return d
}

// rollBack restores what the transaction being prepared has changed.
func (o *overlay) rollBack() {
	for i := range o.undo {
		o.undo[i].draft.draftState = o.undo[i].state
	}
}

// forget drops the drafts that no transaction after zxid has touched.
func (o *overlay) forget(zxid protocol.Zxid) {
	for o.births.len() > 0 && o.births.all()[0].zxid <= zxid {
		o.births.pop()
	}
	for o.uses.len() > 0 && o.uses.all()[0].zxid <= zxid {
		u := o.uses.pop()
		if d := u.draft; d.lastUse == u.zxid {
			o.index.Remove(d.hash, d.number)
			if d.acl = nil; cap(d.path) > maxIdlePathSize {
				d.path = nil
			}
			o.idle = append(o.idle, d)
		}
	}
	if o.uses.len() == 0 && len(o.idle) > maxIdleDrafts {
		*o = newOverlay(o.tree)
	}
}

// A queue is first in, first out, and reuses its memory.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) len() int { return len(q.items) - q.head }

func (q *queue[T]) all() []T { return q.items[q.head:] }

func (q *queue[T]) push(item T) {
	if len(q.items) == cap(q.items) && q.head > len(q.items)/2 {
		q.items, q.head = append(q.items[:0], q.all()...), 0
	}
	q.items = append(q.items, item)
}

func (q *queue[T]) pop() T {
	q.head++
	return q.items[q.head-1]
}
