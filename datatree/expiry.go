package datatree

import (
	"container/heap"
	"math"

	"github.com/gozk/gozk/datatree/internal/nodes"
)

// Expired returns up to limit containers and TTL nodes that are due for deletion.
// A container that never had a child is due only if neverUsedMs is above zero
// and it is older than that. The cost depends only on the number returned.
func (t *Tree) Expired(nowMs, neverUsedMs int64, limit int) []string {
	paths := t.expiring.appendBelow(nil, 0, nowMs, limit)
	if neverUsedMs > 0 {
		paths = t.neverUsed.appendBelow(paths, 0, nowMs-neverUsedMs, limit)
	}
	return paths
}

func (t *Tree) scheduleExpiry(id nodes.ID, m *nodes.Meta) {
	if queue, key := t.expiryOf(m); queue != nil {
		heap.Push(queue, expiryItem{key, id})
	}
}

func (t *Tree) cancelExpiry(id nodes.ID, m *nodes.Meta) {
	if queue, _ := t.expiryOf(m); queue != nil {
		heap.Remove(queue, t.store.Rank(id))
	}
}

// expectChild is for a znode that is about to get a child outside an edit.
func (t *Tree) expectChild(id nodes.ID) {
	var m nodes.Meta
	t.store.ReadMeta(id, &m)
	t.cancelExpiry(id, &m)
}

// expiryOf returns the queue in which a znode belongs, if any, and its key there.
func (t *Tree) expiryOf(m *nodes.Meta) (*expiryQueue, int64) {
	switch kind := t.options.kindOf(m.Owner); {
	case kind == persistent || kind == ephemeral || m.NumChildren > 0:
		return nil, 0
	case kind == timeToLive:
		return &t.expiring, lastLiveMs(m)
	case m.Cversion > 0:
		return &t.expiring, math.MinInt64
	default:
		return &t.neverUsed, m.Mtime
	}
}

// An expiryQueue is a heap of znodes. Each one's rank is its place in the heap.
type expiryQueue struct {
	store *nodes.Store
	items []expiryItem
}

type expiryItem struct {
	key int64
	id  nodes.ID
}

// appendBelow searches the heap from place i for keys below bound.
func (q *expiryQueue) appendBelow(paths []string, i int, bound int64, limit int) []string {
	if i >= len(q.items) || q.items[i].key >= bound || len(paths) >= limit {
		return paths
	}
	paths = append(paths, string(q.store.AppendPath(nil, q.items[i].id)))
	return q.appendBelow(q.appendBelow(paths, 2*i+1, bound, limit), 2*i+2, bound, limit)
}

func (q *expiryQueue) Len() int { return len(q.items) }

func (q *expiryQueue) Less(i, j int) bool { return q.items[i].key < q.items[j].key }

func (q *expiryQueue) Swap(i, j int) {
	q.items[i], q.items[j] = q.items[j], q.items[i]
	q.store.SetRank(q.items[i].id, i)
	q.store.SetRank(q.items[j].id, j)
}

func (q *expiryQueue) Push(value any) {
	item := value.(expiryItem)
	q.store.SetRank(item.id, len(q.items))
	q.items = append(q.items, item)
}

func (q *expiryQueue) Pop() any {
	q.items = q.items[:len(q.items)-1]
	return nil
}
