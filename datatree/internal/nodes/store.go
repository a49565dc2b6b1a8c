// Package nodes stores a tree of znodes compactly and off the Go heap.
//
// A node is a pointer-free slot addressed by number. It holds its name, not its
// path. What only parents, owned nodes and nodes with a changed ACL need lives
// in a side record.
//
// Methods that only read may run concurrently. A slice that one returns points
// into the store, and is valid until the next change.
package nodes

import "slices"

// An ID names a node until it is removed. IDs are small, and are reused.
type ID uint32

// None is no node, and Root is the first one added.
const (
	None ID = iota
	Root
)

// Meta is all that is known of a node but its path, data and children's names.
type Meta struct {
	Czxid, Mzxid, Pzxid, Ctime, Mtime, Owner int64
	Version, Cversion, Aversion              int32
	ACL                                      uint32 // the caller's number for it
	Checksum                                 uint32 // the caller's
	DataLength, NumChildren                  int32  // derived: the store ignores them on input
}

type slot struct {
	czxid, mzxid, ctime, mtime int64
	version                    int32
	acl, checksum              uint32
	parent                     ID
	position                   uint32 // among the parent's children
	side                       uint32
	nameLength, dataLength     uint32
	cell                       uint32 // of name and data
	class                      uint8
	live, nullData             bool
}

type side struct {
	pzxid, owner       int64
	nameBytes          int64 // of all children
	cversion, aversion int32
	rank               uint32
	descendants        uint32
	children, room     uint32 // length and capacity of the list of children
	cell               uint32
	class              uint8
}

// A Store is a tree of nodes. The root's path is empty.
type Store struct {
	slots    pool[slot]
	sides    pool[side]
	contents arena
	lists    arena
	index    index
	landmark landmark
}

// New returns a store with no nodes.
func New() *Store {
	return &Store{slots: newPool[slot](), sides: newPool[side](), index: newIndex()}
}

// Close frees all memory. Afterwards Find finds nothing.
func (s *Store) Close() {
	s.slots.cells.close()
	s.sides.cells.close()
	s.contents.close()
	s.lists.close()
	s.index.close()
}

// Len returns the number of nodes.
func (s *Store) Len() int { return s.index.count() }

// Limit returns a bound above every ID in use.
func (s *Store) Limit() ID { return ID(s.slots.cells.len) }

// Live reports whether an ID below Limit is in use.
func (s *Store) Live(id ID) bool { return s.slot(id).live }

func (s *Store) slot(id ID) *slot { return (*slot)(s.slots.cells.pointer(uint32(id))) }

func (s *Store) name(n *slot) []byte { return s.contents.blob(n.class, n.cell, int(n.nameLength)) }

// AppendPath appends a node's path.
func (s *Store) AppendPath(b []byte, id ID) []byte {
	size := 0
	for up := id; up != Root; up = s.Parent(up) {
		size += 1 + int(s.slot(up).nameLength)
	}
	b = slices.Grow(b, size)[:len(b)+size]
	for end := len(b); id != Root; id = s.Parent(id) {
		name := s.Name(id)
		end -= len(name) + 1
		b[end] = '/'
		copy(b[end+1:], name)
	}
	return b
}

// Parent returns a node's parent, or None for the root.
func (s *Store) Parent(id ID) ID { return s.slot(id).parent }

// Name returns the last segment of a node's path.
func (s *Store) Name(id ID) []byte { return s.name(s.slot(id)) }

// Data returns a node's data, which is nil if it was set to nil.
func (s *Store) Data(id ID) []byte {
	n := s.slot(id)
	if n.nullData {
		return nil
	}
	return s.contents.blob(n.class, n.cell, int(n.nameLength+n.dataLength))[n.nameLength:]
}

// ACL returns Meta.ACL.
func (s *Store) ACL(id ID) uint32 { return s.slot(id).acl }

// ReadMeta fills m.
func (s *Store) ReadMeta(id ID, m *Meta) {
	n := s.slot(id)
	m.Czxid, m.Mzxid, m.Ctime, m.Mtime = n.czxid, n.mzxid, n.ctime, n.mtime
	m.Version, m.ACL, m.Checksum, m.DataLength = n.version, n.acl, n.checksum, int32(n.dataLength)
	if n.side == 0 {
		m.Pzxid, m.Owner, m.Cversion, m.Aversion, m.NumChildren = n.czxid, 0, 0, 0, 0
		return
	}
	x := s.sides.at(n.side)
	m.Pzxid, m.Owner, m.Cversion, m.Aversion, m.NumChildren = x.pzxid, x.owner, x.cversion, x.aversion, int32(x.children)
}

// SetMeta stores m.
func (s *Store) SetMeta(id ID, m *Meta) {
	n := s.slot(id)
	n.czxid, n.mzxid, n.ctime, n.mtime = m.Czxid, m.Mzxid, m.Ctime, m.Mtime
	n.version, n.acl, n.checksum = m.Version, m.ACL, m.Checksum
	if n.side != 0 || m.Pzxid != m.Czxid || m.Owner != 0 || m.Cversion != 0 || m.Aversion != 0 {
		x := s.ensureSide(n)
		x.pzxid, x.owner, x.cversion, x.aversion = m.Pzxid, m.Owner, m.Cversion, m.Aversion
	}
}

func (s *Store) ensureSide(n *slot) *side {
	if n.side == 0 {
		n.side = s.sides.add()
		*s.sides.at(n.side) = side{pzxid: n.czxid}
	}
	return s.sides.at(n.side)
}

// Rank returns what SetRank stored, or 0.
func (s *Store) Rank(id ID) int { return int(s.side(id).rank) }

// SetRank stores the node's place in a collection of the caller's.
func (s *Store) SetRank(id ID, rank int) { s.ensureSide(s.slot(id)).rank = uint32(rank) }

// side is for reading: a node with no side record gets record 0, which is zero.
func (s *Store) side(id ID) *side { return s.sides.at(s.slot(id).side) }

// Add makes a node at a path that is free and is directly below parent. The
// first node is the root, with no parent.
func (s *Store) Add(parent ID, path, name, data []byte, m *Meta) ID {
	id := ID(s.slots.add())
	n := s.slot(id)
	*n = slot{parent: parent, live: true}
	s.placeContent(id, n, name, classOf(len(name)+len(data)))
	s.SetData(id, data)
	s.SetMeta(id, m)
	s.index.Add(s.index.Hash(path), id)
	if parent != None {
		s.link(id, n)
	}
	return id
}

// Remove deletes a childless node other than the root, given its path.
func (s *Store) Remove(id ID, path []byte) {
	if id == s.landmark.id {
		s.landmark.id = None
	}
	n := s.slot(id)
	s.index.Remove(s.index.Hash(path), id)
	s.unlink(n)
	s.freeContent(n.class, n.cell)
	if n.side != 0 {
		s.resizeList(id, s.sides.at(n.side), 0)
		s.sides.remove(n.side)
	}
	s.slots.remove(uint32(id))
}

// SetData copies data, which must not point into the store.
func (s *Store) SetData(id ID, data []byte) {
	n := s.slot(id)
	size := int(n.nameLength) + len(data)
	if class := classOf(size); class != n.class {
		oldClass, oldCell := n.class, n.cell
		s.placeContent(id, n, s.name(n), class)
		s.freeContent(oldClass, oldCell)
	}
	n.dataLength, n.nullData = uint32(len(data)), data == nil
	copy(s.contents.blob(n.class, n.cell, size)[n.nameLength:], data)
}

func (s *Store) placeContent(id ID, n *slot, name []byte, class uint8) {
	n.class, n.cell, n.nameLength = class, s.contents.add(class, id), uint32(len(name))
	copy(s.name(n), name)
}

func (s *Store) freeContent(class uint8, cell uint32) {
	if moved := s.contents.remove(class, cell); moved != None {
		s.slot(moved).cell = cell
	}
}
