package nodes

import "runtime"

const (
	prefetchBatch = 32
	prefetchBytes = 512 // past this, the processor sees that a copy is sequential
	cacheLine     = 64
)

// Prefetch reads what Find, and maybe Data, would for each path. A lookup is
// three loads, each needing the one before. Taking each load for many paths in
// turn, in a loop that does little else, lets the processor overlap their cache misses.
// Buckets, unless nil, is a table of the caller's that the low bits of Hash index.
func (s *Store) Prefetch(paths [][]byte, withData bool, buckets []uint32) {
	// A lone path has nothing to overlap with.
	for start := 0; start+1 < len(paths); start += prefetchBatch {
		s.prefetch(paths[start:min(start+prefetchBatch, len(paths))], withData, buckets)
	}
}

func (s *Store) prefetch(paths [][]byte, withData bool, buckets []uint32) {
	var hashRoom [prefetchBatch]uint32
	hashes := hashRoom[:len(paths)]
	for i, path := range paths {
		hashes[i] = s.index.Hash(path)
	}
	var sum byte
	for _, hash := range hashes {
		sum += byte(s.index.entry(hash, 0).id)
	}
	for i := 0; i < len(hashes) && buckets != nil; i++ {
		sum += byte(buckets[hashes[i]&uint32(len(buckets)-1)])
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
	var blobRoom [prefetchBatch][]byte
	blobs := blobRoom[:len(slots)]
	for i, n := range slots {
		size := n.nameLength
		if withData {
			size += n.dataLength
		}
		blobs[i] = s.contents.blob(n.class, n.cell, int(min(size, prefetchBytes)))
	}
	for _, blob := range blobs {
		for at := len(blob) - 1; at > -cacheLine && len(blob) > 0; at -= cacheLine {
			sum += blob[max(at, 0)]
		}
	}
	for _, n := range slots {
		if n.side != 0 {
			side := s.sides.at(n.side)
			sum += byte(side.pzxid) + byte(side.children)
		}
	}
	runtime.KeepAlive(sum)
}
