package nodes

import "runtime"

const (
	prefetchBatch = 32
	prefetchBytes = 512 // past this, the processor sees that a copy is sequential
	cacheLine     = 64
)

// Prefetch reads what Find, and maybe Data, would for each of count paths. A lookup is
// three loads, each needing the one before. Taking each load for many paths in
// turn lets the processor overlap their cache misses.
func (s *Store) Prefetch(count int, withData bool, path func(i int) []byte) {
	// A lone path has nothing to overlap with.
	for start := 0; start+1 < count; start += prefetchBatch {
		var room [prefetchBatch]uint32
		hashes := room[:min(count-start, prefetchBatch)]
		for i := range hashes {
			hashes[i] = s.index.Hash(path(start + i))
		}
		s.prefetch(hashes, withData)
	}
}

func (s *Store) prefetch(hashes []uint32, withData bool) {
	var sum byte
	for _, hash := range hashes {
		sum += byte(s.index.entries[hash&uint32(len(s.index.entries)-1)].id)
	}
	var room [prefetchBatch]*slot
	slots := room[:0]
	for _, hash := range hashes {
		if id := s.index.Find(hash, func(ID) bool { return true }); id != None {
			slots = append(slots, s.slot(id))
		}
	}
	for _, n := range slots {
		sum += byte(n.czxid) + n.class // a slot spans two lines
	}
	for _, n := range slots {
		side := s.sides.at(n.side)
		sum += byte(side.pzxid) + byte(side.children)
		blob := s.name(n)
		if withData {
			blob = s.contents.blob(n.class, n.cell, min(int(n.nameLength+n.dataLength), prefetchBytes))
		}
		for at := 0; at < len(blob); at += cacheLine {
			sum += blob[at] + blob[min(at+cacheLine, len(blob))-1]
		}
	}
	runtime.KeepAlive(sum)
}

// Warm reads a record's bytes into the cache, all at once. Decoding it would
// wait for them one length field after another.
func Warm(record []byte) {
	const longest = 16 << 10
	var sum byte
	for at := 0; at < min(len(record), longest); at += cacheLine {
		sum += record[at]
	}
	runtime.KeepAlive(sum)
}
