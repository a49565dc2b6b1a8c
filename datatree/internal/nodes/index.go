package nodes

import "hash/maphash"

// An index finds numbers by the hash of a path that is stored elsewhere. It has
// no iteration, so its random seed never shows in any output.
type index struct {
	seed    maphash.Seed
	entries []indexEntry // open addressing with linear probing
	count   int
	block   []byte // the memory of entries
}

type indexEntry struct {
	hash uint32
	id   ID
}

const (
	indexEntrySize = 8
	// A smaller index is kept half empty, which costs little and shortens its probes.
	sparseEntries = 256 << 10
)

func newIndex() index { return index{seed: maphash.MakeSeed(), entries: make([]indexEntry, 16)} }

// Hash returns the key for a path.
func (x *index) Hash(path []byte) uint32 { return uint32(maphash.Bytes(x.seed, path)) }

// Find returns the number under hash that matches, or None.
func (x *index) Find(hash uint32, matches func(ID) bool) ID {
	for i := hash; ; i++ {
		entry := x.entries[i&uint32(len(x.entries)-1)]
		if entry.id == None || entry.hash == hash && matches(entry.id) {
			return entry.id
		}
	}
}

// Add records a number that is not in the index.
func (x *index) Add(hash uint32, id ID) {
	if x.count++; x.count > len(x.entries)/4*3 || x.count > len(x.entries)/2 && len(x.entries) < sparseEntries {
		x.grow()
	}
	x.place(indexEntry{hash, id})
}

// Remove forgets a number that is in the index.
func (x *index) Remove(hash uint32, id ID) {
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

func (x *index) position(hash uint32, id ID) uint32 {
	mask := uint32(len(x.entries) - 1)
	i := hash & mask
	for x.entries[i].id != id {
		i = (i + 1) & mask
	}
	return i
}

func (x *index) place(entry indexEntry) {
	mask := uint32(len(x.entries) - 1)
	i := entry.hash & mask
	for x.entries[i].id != None {
		i = (i + 1) & mask
	}
	x.entries[i] = entry
}

func (x *index) grow() {
	old, oldBlock := x.entries, x.block
	x.block = allocate(2 * len(old) * indexEntrySize)
	x.entries = view[indexEntry](x.block)
	for _, entry := range old {
		if entry.id != None {
			x.place(entry)
		}
	}
	release(oldBlock)
}

func (x *index) close() {
	release(x.block)
	*x = newIndex()
}
