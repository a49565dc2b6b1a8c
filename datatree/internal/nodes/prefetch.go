package nodes

import (
	"runtime"
	"slices"
)

const (
	prefetchBatch = 64
	prefetchBytes = 512 // past this, the processor sees that a copy is sequential
	cacheLine     = 64
)

// Prefetch reads what Find, and maybe Data, would for each path. A lookup is
// three loads, each needing the one before. Taking each load for many paths in
// turn, in a loop that does little else, lets the processor overlap their cache misses.
func (s *Store) Prefetch(paths [][]byte, withData bool) {
	if len(paths) > 1 { // a lone path has nothing to overlap with
		for batch := range slices.Chunk(paths, prefetchBatch) {
			s.prefetch(batch, withData)
		}
	}
}

func (s *Store) prefetch(paths [][]byte, withData bool) {
	var hashRoom [prefetchBatch]uint32
	hashes := hashRoom[:len(paths)]
	for i, path := range paths {
		hashes[i] = s.index.Hash(path)
	}
	var sum byte
	for _, hash := range hashes {
		sum += byte(s.index.entries[hash&uint32(len(s.index.entries)-1)].id)
	}
	var slotRoom [prefetchBatch]*slot
	slots := slotRoom[:0]
	for _, hash := range hashes {
		if id := s.index.Find(hash, func(ID) bool { return true }); id != None {
			slots = append(slots, s.slot(id))
		}
	}
	for _, n := range slots {
		sum += byte(n.czxid) + n.class // a slot spans two lines
	}
	var lineRoom [prefetchBatch * (prefetchBytes/cacheLine + 1)]*byte
	lines := lineRoom[:0]
	for _, n := range slots {
		size := n.nameLength
		if withData {
			size += n.dataLength
		}
		blob := s.contents.blob(n.class, n.cell, int(min(size, prefetchBytes)))
		for at := 0; at < len(blob)+cacheLine-1 && len(blob) > 0; at += cacheLine {
			lines = append(lines, &blob[min(at, len(blob)-1)])
		}
	}
	for _, line := range lines {
		sum += *line
	}
	for _, n := range slots {
		if n.side != 0 {
			side := s.sides.at(n.side)
			sum += byte(side.pzxid) + byte(side.children)
		}
	}
	runtime.KeepAlive(sum)
}
