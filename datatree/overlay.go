package datatree

import (
	"bytes"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/protocol"
)

const (
	draftsPerBlock = 64
	// So much is kept for reuse after a burst.
	maxSpareBlocks    = 256
	maxSparePathBytes = 256 * draftsPerBlock
	maxSpareBuckets   = 64 << 10

	minBuckets      = 16
	bucketsPerDraft = 4
)

// An overlay holds the latest state of each path that an unapplied transaction
// has touched. Other paths are as the tree has them.
//
// It is a queue with one draft for each path of each transaction. So applying
// takes drafts off its front, a failed check takes them off its back, and both
// run through memory in order. Drafts have numbers, which wrap around.
//
// The drafts of a hash bucket form a chain, newest first. A chain ends where it
// leaves the queue, so an applied draft need not be unlinked.
type overlay struct {
	tree       *Tree
	newest     []uint32 // by bucket; the length is a power of two
	blocks     fifo.Queue[*draftBlock]
	spare      []*draftBlock
	first, end uint32
	// births numbers the drafts that made ephemerals.
	births fifo.Queue[uint32]
}

type draftBlock struct {
	drafts [draftsPerBlock]draft
	paths  []byte
}

type draft struct {
	zxid         protocol.Zxid
	hash, number uint32
	older        uint32 // in the same bucket
	exists       bool
	path         []byte
	acl          []protocol.ACL
	nodes.Meta
}

func newOverlay(t *Tree) overlay { return overlay{tree: t, newest: make([]uint32, minBuckets)} }

func (o *overlay) empty() bool { return o.first == o.end }

func (o *overlay) holds(number uint32) bool { return number-o.first < o.end-o.first }

func (o *overlay) blockOf(number uint32) *draftBlock {
	return *o.blocks.At(int((number - o.first&^(draftsPerBlock-1)) / draftsPerBlock))
}

func (o *overlay) at(number uint32) *draft { return &o.blockOf(number).drafts[number%draftsPerBlock] }

func (o *overlay) bucket(hash uint32) *uint32 { return &o.newest[hash&uint32(len(o.newest)-1)] }

// find returns the latest draft of a path, or nil.
func (o *overlay) find(path []byte) *draft { return o.findHashed(o.tree.store.Hash(path), path) }

// A number left from long ago may name any draft by now, but only after the
// bucket's own. It can lead astray, and not in a circle.
func (o *overlay) findHashed(hash uint32, path []byte) *draft {
	for number, bound := *o.bucket(hash), o.end; number-o.first < bound-o.first; {
		d := o.at(number)
		if d.hash == hash && bytes.Equal(d.path, path) {
			return d
		}
		number, bound = d.older, number
	}
	return nil
}

// touch returns the state at path, for transaction zxid to read and change.
func (o *overlay) touch(path []byte, zxid protocol.Zxid) *draft {
	path = storedPath(path)
	hash := o.tree.store.Hash(path)
	old := o.findHashed(hash, path)
	if old != nil && old.zxid == zxid {
		return old
	}
	d := o.push(hash, path, zxid)
	if old != nil {
		d.Meta, d.acl, d.exists = old.Meta, old.acl, old.exists
		return d
	}
	id := o.tree.store.FindHashed(hash, path)
	if d.exists = id != nodes.None; d.exists {
		o.tree.store.ReadMeta(id, &d.Meta)
		d.acl = o.tree.acls.list(d.ACL)
		d.exists = o.tree.options.kindOf(d.Owner) != ephemeral || !o.closing(d.Owner)
	}
	return d
}

func (o *overlay) push(hash uint32, path []byte, zxid protocol.Zxid) *draft {
	count := int(o.end - o.first)
	if count*bucketsPerDraft > len(o.newest) {
		o.newest = make([]uint32, 2*len(o.newest))
		for number := o.first; number != o.end; number++ {
			o.link(o.at(number))
		}
	}
	if count+int(o.first%draftsPerBlock) == o.blocks.Len()*draftsPerBlock {
		if last := len(o.spare) - 1; last >= 0 {
			o.blocks.Push(o.spare[last])
			o.spare = o.spare[:last]
		} else {
			o.blocks.Push(new(draftBlock))
		}
	}
	block := o.blockOf(o.end)
	block.paths = append(block.paths, path...)
	d := &block.drafts[o.end%draftsPerBlock]
	d.zxid, d.hash, d.number, d.path = zxid, hash, o.end, block.paths[len(block.paths)-len(path):]
	o.link(d)
	o.end++
	return d
}

func (o *overlay) link(d *draft) {
	newest := o.bucket(d.hash)
	d.older, *newest = *newest, d.number
}

// noteBirth records that a draft of the current transaction made an ephemeral.
func (o *overlay) noteBirth(d *draft) { o.births.Push(d.number) }

// born calls each for the drafts that made ephemerals. A rollback leaves their
// numbers to other drafts, so some may not have.
func (o *overlay) born(each func(*draft)) {
	for i := range o.births.Len() {
		if number := *o.births.At(i); o.holds(number) {
			each(o.at(number))
		}
	}
}

// rollBack drops the drafts of the newest transaction.
func (o *overlay) rollBack(zxid protocol.Zxid) {
	for ; !o.empty() && o.at(o.end-1).zxid == zxid; o.end-- {
		d, block := o.at(o.end-1), o.blockOf(o.end-1)
		*o.bucket(d.hash) = d.older
		block.paths, d.path = block.paths[:len(block.paths)-len(d.path)], nil
	}
}

// forget drops the drafts of the transactions up to zxid.
func (o *overlay) forget(zxid protocol.Zxid) {
	for !o.empty() && o.at(o.first).zxid <= zxid {
		if o.first++; o.first%draftsPerBlock != 0 {
			continue
		}
		if block := o.blocks.Pop(); len(o.spare) < maxSpareBlocks && cap(block.paths) <= maxSparePathBytes {
			block.paths = block.paths[:0]
			o.spare = append(o.spare, block)
		}
	}
	if o.empty() && len(o.newest) > maxSpareBuckets {
		o.newest = make([]uint32, minBuckets)
	}
	for o.births.Len() > 0 && !o.holds(*o.births.Front()) {
		o.births.Pop()
	}
}
