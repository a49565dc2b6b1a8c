package nodes

import "hash/maphash"

// An Index finds numbers by the hash of a path that is stored elsewhere. It has
// no iteration, so its random seed never shows in any output.
type Index struct {
	seed    maphash.Seed
	entries []indexEntry // open addressing with linear probing
	count   int
	// quarters says how full it may get. The emptier, the fewer probes.
	quarters int
	offHeap  bool
	block    []byte // the memory of entries, if offHeap
}

type indexEntry struct {
	hash uint32
	id   ID
}

const indexEntrySize = 8

func newIndex(seed maphash.Seed, quarters int, offHeap bool) Index {
	return Index{seed: seed, entries: make([]indexEntry, 16), quarters: quarters, offHeap: offHeap}
}

// NewIndex returns an empty, sparse index on the Go heap, whose hashes are the store's.
func (s *Store) NewIndex() Index { return newIndex(s.index.seed, 1, false) }

// Hash returns the key for a path.
func (x *Index) Hash(path []byte) uint32 { return uint32(maphash.Bytes(x.seed, path)) }

// Find returns the number under hash that matches, or None.
func (x *Index) Find(hash uint32, matches func(ID) bool) ID {
	for i := hash; ; i++ {
		entry := x.entries[i&uint32(len(x.entries)-1)]
		if entry.id == None || entry.hash == hash && matches(entry.id) {
			return entry.id
		}
	}
}

// Add records a number that is not in the index.
func (x *Index) Add(hash uint32, id ID) {
	if x.count++; x.count > len(x.entries)/4*x.quarters {
		x.grow()
	}
	x.place(indexEntry{hash, id})
}

// Remove forgets a number that is in the index.
func (x *Index) Remove(hash uint32, id ID) {
	mask := uint32(len(x.entries) - 1)
	hole := x.position(hash, id)
	// Pull back each later entry whose probe passed over the hole.
	for i := (hole + 1) & mask; x.entries[i].id != None; i = (i + 1) & mask {
		if (i-x.entries[i].hash)&mask >= (i-hole)&mask {
			x.entries[hole], hole = x.entries[i], i
		}
	}
	x.entries[hole] = indexEntry{}
	x.count--
}

// Replace puts another number in the place of one that is in the index.
func (x *Index) Replace(hash uint32, old, id ID) { x.entries[x.position(hash, old)].id = id }

func (x *Index) position(hash uint32, id ID) uint32 {
	mask := uint32(len(x.entries) - 1)
	i := hash & mask
	for x.entries[i].id != id {
		i = (i + 1) & mask
	}
	return i
}

func (x *Index) place(entry indexEntry) {
	mask := uint32(len(x.entries) - 1)
	i := entry.hash & mask
	for x.entries[i].id != None {
		i = (i + 1) & mask
	}
	x.entries[i] = entry
}

func (x *Index) grow() {
	old, oldBlock := x.entries, x.block
	if x.offHeap {
		x.block = allocate(2 * len(old) * indexEntrySize)
		x.entries = view[indexEntry](x.block)
	} else {
		x.entries = make([]indexEntry, 2*len(old))
	}
	for _, entry := range old {
		if entry.id != None {
			x.place(entry)
		}
	}
	release(oldBlock)
}

func (x *Index) close() {
	release(x.block)
	*x = newIndex(x.seed, x.quarters, x.offHeap)
}
