package nodes

import "unsafe"

const (
	prefetchBatch = 80
	prefetchBytes = 512 // past this, the processor sees that a copy is sequential
	cacheLine     = 64
)

// Prefetch reads what Find, and maybe Data, would for each path. A lookup is
// three loads, each needing the one before. Taking each load for many paths in
// turn lets the processor overlap their cache misses.
// Buckets, unless nil, is a table of the caller's that the low bits of Hash index.
func (s *Store) Prefetch(paths [][]byte, withData bool, buckets []uint32) {
	// A lone path has nothing to overlap with.
	for start := 0; start+1 < len(paths); start += prefetchBatch {
		s.prefetch(paths[start:min(start+prefetchBatch, len(paths))], withData, buckets)
	}
}

func (s *Store) prefetch(paths [][]byte, withData bool, buckets []uint32) {
	var places [2 * prefetchBatch]unsafe.Pointer
	var hashes [prefetchBatch]uint32
	n := 0
	for i, path := range paths {
		hashes[i] = s.index.Hash(path)
		places[n] = unsafe.Pointer(s.index.entry(hashes[i], 0))
		if n++; buckets != nil {
			places[n] = unsafe.Pointer(&buckets[hashes[i]&uint32(len(buckets)-1)])
			n++
		}
	}
	load(places[:n])

	var slotRoom [prefetchBatch]*slot
	slots, n := slotRoom[:0], 0
	for _, hash := range hashes[:len(paths)] {
		if id := s.index.Find(hash, func(ID) bool { return true }); id != None {
			found := s.slot(id)
			places[n], places[n+1] = unsafe.Pointer(found), unsafe.Pointer(&found.class) // it spans two lines
			slots, n = append(slots, found), n+2
		}
	}
	load(places[:n])

	const mostForOne = prefetchBytes/cacheLine + 3
	n = 0
	for _, found := range slots {
		if n+mostForOne > len(places) {
			load(places[:n])
			n = 0
		}
		size := found.nameLength
		if withData {
			size += found.dataLength
		}
		start, last := s.contents.classes[found.class].pointer(found.cell), ownerSize+int(min(size, prefetchBytes))-1
		for at := ownerSize; at < last; at += cacheLine {
			places[n] = unsafe.Add(start, at)
			n++
		}
		places[n] = unsafe.Add(start, last)
		if n++; found.side != 0 {
			side := s.sides.at(found.side)
			places[n], places[n+1] = unsafe.Pointer(side), unsafe.Pointer(&side.children)
			n += 2
		}
	}
	load(places[:n])
}

// load brings places into the cache. Misses overlap only within a hundred or so
// instructions, so the addresses are worked out beforehand. What is left of each
// read is the compiler's check for nil, which is one instruction.
//
//go:noinline
func load(places []unsafe.Pointer) {
	for _, place := range places {
		_ = *(*byte)(place)
	}
}
