package nodes

import (
	"encoding/binary"
	"iter"
	"slices"
)

const (
	idSize     = 4
	lengthSize = 4
	minRoom    = 3 // with its owner, the smallest list fills a 16-byte cell
)

// Children returns a node's children, in an order that only its history decides.
func (s *Store) Children(id ID) []ID { return s.list(s.side(id)) }

// Descendants returns how many nodes are below a node.
func (s *Store) Descendants(id ID) int { return int(s.side(id).descendants) }

// NamesSize returns how many bytes AppendNames appends.
func (s *Store) NamesSize(id ID) int {
	x := s.side(id)
	return lengthSize*(1+int(x.children)) + int(x.nameBytes)
}

// AppendNames appends the names of a node's children as a Jute vector.
func (s *Store) AppendNames(b []byte, id ID) []byte {
	size, children := s.NamesSize(id), s.Children(id)
	b = slices.Grow(b, size)[:len(b)+size]
	out := b[len(b)-size:]
	binary.BigEndian.PutUint32(out, uint32(len(children)))
	at := lengthSize
	for _, child := range children {
		n := s.slot(child)
		binary.BigEndian.PutUint32(out[at:], n.nameLength)
		at += lengthSize + copy(out[at+lengthSize:], s.name(n))
	}
	return b
}

// Subtree yields top and all below it, each node before its children.
func (s *Store) Subtree(top ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := top; yield(id); {
			next := s.Children(id)
			for len(next) == 0 {
				if id == top {
					return
				}
				n := s.slot(id)
				id, next = n.parent, s.Children(n.parent)[n.position+1:]
			}
			id = next[0]
		}
	}
}

func (s *Store) list(x *side) []ID {
	if x.room == 0 {
		return nil
	}
	return view[ID](s.lists.blob(x.class, x.cell, int(x.children)*idSize))
}

func (s *Store) link(id ID, n *slot) {
	x := s.ensureSide(s.slot(n.parent))
	if x.children == x.room {
		s.resizeList(n.parent, x, max(2*x.room+1, minRoom))
	}
	n.position = x.children
	x.children++
	x.nameBytes += int64(n.nameLength)
	s.list(x)[n.position] = id
	s.countDescendant(n.parent, 1)
}

func (s *Store) unlink(n *slot) {
	x := s.side(n.parent)
	list := s.list(x)
	last := list[len(list)-1]
	list[n.position], s.slot(last).position = last, n.position
	x.children--
	x.nameBytes -= int64(n.nameLength)
	if x.children < x.room/4 {
		s.resizeList(n.parent, x, x.room/2)
	}
	s.countDescendant(n.parent, -1)
}

func (s *Store) countDescendant(id ID, delta int32) {
	for id != None {
		n := s.slot(id)
		s.sides.at(n.side).descendants += uint32(delta)
		id = n.parent
	}
}

// resizeList moves a list of children to a cell of another class, or frees it.
func (s *Store) resizeList(id ID, x *side, room uint32) {
	old := *x
	if x.room = room; room > 0 {
		x.class = classOf(int(room) * idSize)
		x.cell = s.lists.add(x.class, id)
		copy(s.list(x), s.list(&old))
	}
	if old.room > 0 {
		if moved := s.lists.remove(old.class, old.cell); moved != None {
			s.side(moved).cell = old.cell
		}
	}
}
