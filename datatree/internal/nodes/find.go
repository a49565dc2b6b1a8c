package nodes

// A landmark is a node whose path is known, so that checking a path below it can stop there.
type landmark struct {
	id   ID
	path []byte
}

// Find returns the node at path, or None.
func (s *Store) Find(path []byte) ID { return s.FindHashed(s.index.Hash(path), path) }

// Hash returns a key for a path, which differs from store to store.
func (s *Store) Hash(path []byte) uint32 { return s.index.Hash(path) }

// FindHashed is Find for a caller that has the path's hash.
func (s *Store) FindHashed(hash uint32, path []byte) ID {
	return s.index.Find(hash, func(id ID) bool { return s.hasPath(id, path) })
}

func (s *Store) hasPath(id ID, path []byte) bool {
	for id != s.landmark.id {
		if id == Root {
			return len(path) == 0
		}
		n := s.slot(id)
		slash := len(path) - int(n.nameLength) - 1
		if slash < 0 || path[slash] != '/' || string(path[slash+1:]) != string(s.name(n)) {
			return false
		}
		id, path = n.parent, path[:slash]
	}
	return string(path) == string(s.landmark.path)
}

// ExpectSiblings makes it quicker to find the siblings of a node, given its path.
// It counts as a change.
func (s *Store) ExpectSiblings(id ID, path []byte) {
	if n := s.slot(id); n.parent != s.landmark.id && id != Root {
		s.landmark = landmark{n.parent, append(s.landmark.path[:0], path[:len(path)-int(n.nameLength)-1]...)}
	}
}
