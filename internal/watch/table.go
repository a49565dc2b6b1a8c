// Package watch records which connections watch which paths.
package watch

import (
	"bytes"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/gozk/gozk/protocol"
)

// Kinds is a set of the ways in which a path can be watched.
type Kinds uint8

// The kinds of watch. Data and Children fire once.
const (
	Data Kinds = 1 << iota
	Children
	Persistent
	Recursive
	Any = Data | Children | Persistent | Recursive
)

// A Watcher is one owner's place in a table. Only Owner is for the caller.
type Watcher[T any] struct {
	Owner T
	// places is where the watcher stands in each path's list.
	places map[*watched[T]]int32
	// fired is the last change that it was told of.
	fired uint64
}

type watched[T any] struct {
	path    string
	watches []watch[T]
}

type watch[T any] struct {
	watcher *Watcher[T]
	kinds   Kinds
}

// A Table is safe for concurrent use. Its zero value is empty.
type Table[T any] struct {
	count atomic.Int64

	mu    sync.Mutex
	paths map[string]*watched[T]
	// recursive is kept apart so that a change walks its ancestors only if needed.
	recursive map[string]*watched[T]
	changes   uint64
}

// Count returns how many watches are set.
func (t *Table[T]) Count() int { return int(t.count.Load()) }

func (t *Table[T]) index(kinds Kinds) map[string]*watched[T] {
	if t.paths == nil {
		t.paths, t.recursive = map[string]*watched[T]{}, map[string]*watched[T]{}
	}
	if kinds == Recursive {
		return t.recursive
	}
	return t.paths
}

// Add sets a watch of one kind.
func (t *Table[T]) Add(w *Watcher[T], path []byte, kind Kinds) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index := t.index(kind)
	entry := index[string(path)]
	if entry == nil {
		entry = &watched[T]{path: string(path)}
		index[entry.path] = entry
	}
	place, present := w.places[entry]
	if !present {
		if w.places == nil {
			w.places = map[*watched[T]]int32{}
		}
		place = int32(len(entry.watches))
		w.places[entry] = place
		entry.watches = append(entry.watches, watch[T]{watcher: w})
	}
	if entry.watches[place].kinds&kind == 0 {
		entry.watches[place].kinds |= kind
		t.count.Add(1)
	}
}

// Match reports whether w has any of the kinds on path, and removes them if asked.
func (t *Table[T]) Match(w *Watcher[T], path []byte, kinds Kinds, remove bool) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, entry := range [...]*watched[T]{t.paths[string(path)], t.recursive[string(path)]} {
		if place, ok := w.places[entry]; ok && entry.watches[place].kinds&kinds != 0 {
			found = true
			if remove {
				t.remove(entry, place, kinds)
			}
		}
	}
	return found
}

// Forget removes all of a watcher's watches.
func (t *Table[T]) Forget(w *Watcher[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for entry, place := range w.places {
		t.remove(entry, place, Any)
	}
}

func (t *Table[T]) remove(entry *watched[T], place int32, kinds Kinds) {
	target := &entry.watches[place]
	before := target.kinds
	t.count.Add(-int64(bits.OnesCount8(uint8(before & kinds))))
	if target.kinds &^= kinds; target.kinds != 0 {
		return
	}
	delete(target.watcher.places, entry)
	last := len(entry.watches) - 1
	if int(place) != last {
		*target = entry.watches[last]
		target.watcher.places[entry] = place
	}
	entry.watches[last] = watch[T]{}
	entry.watches = entry.watches[:last]
	if last == 0 {
		delete(t.index(before), entry.path)
	}
}

// Fire appends the owners to tell of a change, each once, and removes the
// one-shot watches that it used up.
func (t *Table[T]) Fire(owners []T, event protocol.EventType, path []byte) []T {
	if t.count.Load() == 0 {
		return owners
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changes++
	oneShot := Data
	switch event {
	case protocol.EventChildrenChanged:
		return t.fire(owners, t.paths[string(path)], Children)
	case protocol.EventDeleted:
		oneShot = Data | Children
	}
	owners = t.fire(owners, t.paths[string(path)], oneShot)
	for len(t.recursive) > 0 {
		owners = t.fire(owners, t.recursive[string(path)], 0)
		if len(path) <= 1 {
			break
		}
		path = path[:max(bytes.LastIndexByte(path, '/'), 1)]
	}
	return owners
}

func (t *Table[T]) fire(owners []T, entry *watched[T], oneShot Kinds) []T {
	if entry == nil {
		return owners
	}
	// Backwards, since a removal moves the last watch into its place.
	for place := len(entry.watches) - 1; place >= 0; place-- {
		w := entry.watches[place]
		if w.kinds&(oneShot|Persistent|Recursive) != 0 && w.watcher.fired != t.changes {
			w.watcher.fired = t.changes
			owners = append(owners, w.watcher.Owner)
		}
		if w.kinds&oneShot != 0 {
			t.remove(entry, int32(place), oneShot)
		}
	}
	return owners
}
