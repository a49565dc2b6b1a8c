package datatree

import (
	"bytes"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/internal/fifo"
	"github.com/gozk/gozk/protocol"
)

const (
	draftsPerBlock = 64
	// maxSpareBlocks are kept for reuse after a burst.
	maxSpareBlocks    = 256
	maxSparePathBytes = 256 * draftsPerBlock
	// Draft numbers wrap around, and always have the top bit so that none is None.
	numberBit = 1 << 31
)

// An overlay holds the latest state of each path that an unapplied transaction
// has touched. Other paths are as the tree has them.
//
// It is a queue with one draft for each path of each transaction. So applying
// takes drafts off its front, a failed check takes them off its back, and both
// run through memory in order.
type overlay struct {
	tree *Tree
	// index has the number of each path's latest draft.
	index      nodes.Index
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

// What forgetting a draft reads comes first, in one cache line.
type draft struct {
	zxid         protocol.Zxid
	hash, number uint32
	previous     nodes.ID // the draft that this one replaced
	exists       bool
	replaced     bool
	path         []byte
	acl          []protocol.ACL
	nodes.Meta
}

func newOverlay(t *Tree) overlay { return overlay{tree: t, index: t.store.NewIndex()} }

func (o *overlay) empty() bool { return o.first == o.end }

func (o *overlay) blockOf(number uint32) *draftBlock {
	offset := (number - o.first&^(draftsPerBlock-1)) &^ numberBit
	return *o.blocks.At(int(offset / draftsPerBlock))
}

func (o *overlay) at(number uint32) *draft { return &o.blockOf(number).drafts[number%draftsPerBlock] }

func (o *overlay) latest(hash uint32, path []byte) nodes.ID {
	return o.index.Find(hash, func(n nodes.ID) bool { return bytes.Equal(o.at(uint32(n)).path, path) })
}

// find returns the latest draft of a path, or nil.
func (o *overlay) find(path []byte) *draft {
	if number := o.latest(o.index.Hash(path), path); number != nodes.None {
		return o.at(uint32(number))
	}
	return nil
}

// touch returns the state at path, for transaction zxid to read and change.
func (o *overlay) touch(path []byte, zxid protocol.Zxid) *draft {
	path = storedPath(path)
	hash := o.index.Hash(path)
	previous := o.latest(hash, path)
	if previous != nodes.None && o.at(uint32(previous)).zxid == zxid {
		return o.at(uint32(previous))
	}
	number := nodes.ID(o.end | numberBit)
	d := o.push(path)
	d.hash, d.number = hash, uint32(number)
	d.zxid, d.previous, d.replaced = zxid, previous, false
	if previous != nodes.None {
		old := o.at(uint32(previous))
		d.Meta, d.acl, d.exists, old.replaced = old.Meta, old.acl, old.exists, true
		o.index.Replace(hash, previous, number)
		return d
	}
	o.index.Add(hash, number)
	id := o.tree.store.FindHashed(hash, path)
	if d.exists = id != nodes.None; d.exists {
		o.tree.store.ReadMeta(id, &d.Meta)
		d.acl = o.tree.acls.list(d.ACL)
		d.exists = o.tree.options.kindOf(d.Owner) != ephemeral || !o.closing(d.Owner)
	}
	return d
}

func (o *overlay) push(path []byte) *draft {
	if int(o.end-o.first+o.first%draftsPerBlock) == o.blocks.Len()*draftsPerBlock {
		if last := len(o.spare) - 1; last >= 0 {
			o.blocks.Push(o.spare[last])
			o.spare = o.spare[:last]
		} else {
			o.blocks.Push(new(draftBlock))
		}
	}
	block := o.blockOf(o.end)
	d := &block.drafts[o.end%draftsPerBlock]
	block.paths = append(block.paths, path...)
	d.path = block.paths[len(block.paths)-len(path):]
	o.end++
	return d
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

func (o *overlay) holds(number uint32) bool { return (number-o.first)&^numberBit < o.end-o.first }

// rollBack drops the drafts of the newest transaction.
func (o *overlay) rollBack(zxid protocol.Zxid) {
	for ; !o.empty() && o.at(o.end-1).zxid == zxid; o.end-- {
		d, number := o.at(o.end-1), nodes.ID((o.end-1)|numberBit)
		if d.previous == nodes.None {
			o.index.Remove(d.hash, number)
		} else {
			o.index.Replace(d.hash, number, d.previous)
			o.at(uint32(d.previous)).replaced = false
		}
		block := o.blockOf(o.end - 1)
		block.paths, d.path = block.paths[:len(block.paths)-len(d.path)], nil
	}
}

// forget drops the drafts of the transactions up to zxid.
func (o *overlay) forget(zxid protocol.Zxid) {
	for !o.empty() && o.at(o.first).zxid <= zxid {
		d := o.at(o.first)
		if !d.replaced {
			o.index.Remove(d.hash, nodes.ID(o.first|numberBit))
		}
		if o.first++; o.first%draftsPerBlock == 0 {
			o.retire(o.blocks.Pop())
		}
	}
	for o.births.Len() > 0 && !o.holds(*o.births.Front()) {
		o.births.Pop()
	}
}

// retire keeps a block for reuse, unless that would hold on to a burst's memory.
func (o *overlay) retire(block *draftBlock) {
	switch {
	case len(o.spare) < maxSpareBlocks && cap(block.paths) <= maxSparePathBytes:
		block.paths = block.paths[:0]
		o.spare = append(o.spare, block)
	case len(o.spare) == maxSpareBlocks && o.empty():
		o.index = o.tree.store.NewIndex()
	}
}
