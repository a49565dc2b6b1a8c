package nodes

import "hash/maphash"

// An index finds numbers by the hash of a path that is stored elsewhere. It has
// no iteration, so its random seed never shows in any output.
//
// Doubling a table stops all writes, so there are several, which double at
// different times.
type index struct {
	seed   maphash.Seed
	tables [1 << tableBits]table
}

type table struct {
	entries []indexEntry // open addressing with linear probing
	count   int
	block   []byte // the memory of entries
}

type indexEntry struct {
	hash uint32
	id   ID
}

const (
	tableBits      = 3
	indexEntrySize = 8
	// A smaller table is kept half empty, which costs little and shortens its probes.
	sparseEntries = 32 << 10
)

func newIndex() index {
	x := index{seed: maphash.MakeSeed()}
	for i := range x.tables {
		x.tables[i].entries = make([]indexEntry, 8)
	}
	return x
}

// Hash returns the key for a path.
func (x *index) Hash(path []byte) uint32 { return uint32(maphash.Bytes(x.seed, path)) }

func tableNumber(hash uint32) int { return int(hash >> (32 - tableBits)) }

// entry returns the entry that a probe for hash reaches in so many steps.
func (x *index) entry(hash, steps uint32) *indexEntry {
	entries := x.tables[tableNumber(hash)].entries
	return &entries[(hash+steps)&uint32(len(entries)-1)]
}

// Find returns the number under hash that matches, or None.
func (x *index) Find(hash uint32, matches func(ID) bool) ID {
	for steps := uint32(0); ; steps++ {
		if entry := x.entry(hash, steps); entry.id == None || entry.hash == hash && matches(entry.id) {
			return entry.id
		}
	}
}

// Add records a number that is not in the index.
func (x *index) Add(hash uint32, id ID) {
	t := &x.tables[tableNumber(hash)]
	limit := len(t.entries) / 2
	if len(t.entries) >= sparseEntries {
		limit = len(t.entries) / 64 * (44 + tableNumber(hash)) // from 69% to 80%
	}
	if t.count >= limit {
		t.grow()
	}
	t.place(indexEntry{hash, id})
	t.count++
}

// Remove forgets a number that is in the index.
func (x *index) Remove(hash uint32, id ID) {
	x.tables[tableNumber(hash)].remove(hash, id)
}

func (x *index) count() (total int) {
	for i := range x.tables {
		total += x.tables[i].count
	}
	return total
}

func (x *index) close() {
	for i := range x.tables {
		release(x.tables[i].block)
	}
	*x = newIndex()
}

func (t *table) remove(hash uint32, id ID) {
	mask := uint32(len(t.entries) - 1)
	hole := t.position(hash, id)
	// Pull back each later entry whose probe passed over the hole.
	for i := (hole + 1) & mask; t.entries[i].id != None; i = (i + 1) & mask {
		if (i-t.entries[i].hash)&mask >= (i-hole)&mask {
			t.entries[hole], hole = t.entries[i], i
		}
	}
	t.entries[hole] = indexEntry{}
	t.count--
}

func (t *table) position(hash uint32, id ID) uint32 {
	mask := uint32(len(t.entries) - 1)
	i := hash & mask
	for t.entries[i].id != id {
		i = (i + 1) & mask
	}
	return i
}

func (t *table) place(entry indexEntry) {
	mask := uint32(len(t.entries) - 1)
	i := entry.hash & mask
	for t.entries[i].id != None {
		i = (i + 1) & mask
	}
	t.entries[i] = entry
}

func (t *table) grow() {
	old, oldBlock := t.entries, t.block
	t.block = allocate(2 * len(old) * indexEntrySize)
	t.entries = view[indexEntry](t.block)
	for _, entry := range old {
		if entry.id != None {
			t.place(entry)
		}
	}
	release(oldBlock)
}
