package datatree

import (
	"iter"

	"github.com/gozk/gozk/datatree/internal/nodes"
)

// Ephemerals yields the paths of a session's znodes.
func (t *Tree) Ephemerals(session int64) iter.Seq[string] {
	return func(yield func(string) bool) {
		var path []byte
		for _, id := range t.owned(session) {
			if path = t.store.AppendPath(path[:0], id); !yield(string(path)) {
				return
			}
		}
	}
}

func (t *Tree) owned(session int64) []nodes.ID {
	if owned := t.ephemerals[session]; owned != nil {
		return *owned
	}
	return nil
}

func (t *Tree) addEphemeral(session int64, id nodes.ID) {
	owned := t.ephemerals[session]
	if owned == nil {
		owned = new([]nodes.ID)
		t.ephemerals[session] = owned
	}
	t.store.SetRank(id, len(*owned))
	*owned = append(*owned, id)
	t.ephemeralCount++
}

func (t *Tree) removeEphemeral(session int64, id nodes.ID) {
	owned := t.ephemerals[session]
	rank, last := t.store.Rank(id), len(*owned)-1
	(*owned)[rank] = (*owned)[last]
	t.store.SetRank((*owned)[rank], rank)
	*owned = (*owned)[:last]
	t.ephemeralCount--
}
