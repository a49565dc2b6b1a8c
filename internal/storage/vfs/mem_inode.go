package vfs

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// An inode is the content of a file in memory, with what it takes to undo the
// changes made since the last sync.
type inode struct {
	data       []byte // zeros from here up to size are not stored
	size       int64
	syncedSize int64
	unsynced   []undo
}

// An undo says what the range from start to end held before a change.
type undo struct {
	start, end int64
	old        []byte // followed by zeros
	atomic     bool   // lost or kept as a whole, not sector by sector
}

// stored returns the part of a range that is held in memory.
func (n *inode) stored(start, end int64) []byte {
	held := int64(len(n.data))
	return n.data[min(start, held):min(end, held)]
}

func (n *inode) read(p []byte, offset int64) int {
	p = p[:max(0, min(int64(len(p)), n.size-offset))]
	clear(p[copy(p, n.stored(offset, n.size)):])
	return len(p)
}

func (n *inode) write(p []byte, offset int64) {
	end := offset + int64(len(p))
	n.size = max(n.size, end)
	old := bytes.Clone(n.stored(offset, end))
	p = p[:max(len(old), len(bytes.TrimRight(p, "\x00")))]
	end = offset + int64(len(p))
	// Joining appends keeps this list short for a file that is never synced.
	if last := len(n.unsynced) - 1; last >= 0 && len(old) == 0 && n.unsynced[last].end == offset && !n.unsynced[last].atomic {
		n.unsynced[last].end = end
	} else {
		n.unsynced = append(n.unsynced, undo{start: offset, end: end, old: old})
	}
	n.store(p, offset)
}

func (n *inode) store(p []byte, offset int64) {
	if len(p) == 0 {
		return
	}
	if missing := int(offset) + len(p) - len(n.data); missing > 0 {
		n.data = append(n.data, make([]byte, missing)...)
	}
	copy(n.data[offset:], p)
}

func (n *inode) truncate(size int64) {
	if size < n.size {
		n.unsynced = append(n.unsynced, undo{size, n.size, bytes.Clone(n.stored(size, n.size)), true})
	}
	n.data, n.size = n.stored(0, size), size
}

func (n *inode) sync() {
	clear(n.unsynced)
	n.unsynced, n.syncedSize = n.unsynced[:0], n.size
}

// losePower takes each sector back to a random point since the last sync.
func (n *inode) losePower(r *rand.Rand, survives func() bool) {
	if len(n.unsynced) == 0 && n.size == n.syncedSize {
		return
	}
	settled := map[int64]bool{}
	for _, u := range slices.Backward(n.unsynced) {
		whole := survives()
		for sector := u.start / SectorSize; sector*SectorSize < u.end; sector++ {
			if settled[sector] || u.atomic && whole || !u.atomic && survives() {
				settled[sector] = true
				continue
			}
			start, end := max(u.start, sector*SectorSize), min(u.end, (sector+1)*SectorSize)
			clear(n.stored(start, end))
			held := int64(len(u.old))
			n.store(u.old[min(start-u.start, held):min(end-u.start, held)], start)
		}
	}
	if !survives() {
		if grown := n.size - n.syncedSize; grown > 0 && r.IntN(2) == 0 {
			n.size = n.syncedSize + r.Int64N(grown)
		} else {
			n.size = n.syncedSize
		}
	}
	n.data = n.stored(0, n.size)
	n.sync()
}
