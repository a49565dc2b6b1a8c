package nodes

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func (a *arena) held() (size int) {
	for _, class := range a.classes {
		size += int(class.used) * class.cellSize
	}
	return size
}

func newRooted(t *testing.T) *Store {
	s := New()
	t.Cleanup(s.Close)
	s.Add(None, nil, nil, nil, &Meta{})
	return s
}

func TestClassesFitTightly(t *testing.T) {
	for size := 0; size < 1<<30; size += 1 + size/300 {
		class := int(classOf(size))
		if need := size + ownerSize; cellSize(class) < need || class > 0 && cellSize(class-1) >= need {
			t.Fatalf("%d bytes are put in cells of %d", size, cellSize(class))
		}
	}
}

func TestStoreKeepsWhatItIsGiven(t *testing.T) {
	type node struct {
		id   ID
		path []byte
		data []byte
	}
	random, s := rand.New(rand.NewPCG(1, 2)), newRooted(t)
	live := []node{{id: Root}}
	for i := range 60000 {
		data := bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(12)))
		at := random.IntN(len(live))
		growing := i/15000%2 == 0
		switch n := random.IntN(10); {
		case n < 2:
			s.SetData(live[at].id, data)
			s.ExpectSiblings(live[at].id, live[at].path)
			live[at].data = data
		case n < 3 || growing && n < 9:
			parent, name := live[at>>random.IntN(16)], fmt.Append(nil, i)
			path := slices.Concat(parent.path, []byte("/"), name)
			live = append(live, node{s.Add(parent.id, path, name, data, &Meta{}), path, data})
		case at > 0 && len(s.Children(live[at].id)) == 0:
			s.Remove(live[at].id, live[at].path)
			if s.Find(live[at].path) != None {
				t.Fatalf("%s is found after its removal", live[at].path)
			}
			live[at] = live[len(live)-1]
			live = live[:len(live)-1]
		}
		if i%5000 != 0 {
			continue
		}
		for _, n := range live {
			if s.Find(n.path) != n.id || !bytes.Equal(s.AppendPath(nil, n.id), n.path) || !bytes.Equal(s.Data(n.id), n.data) {
				t.Fatalf("after %d steps, %s is damaged", i, n.path)
			}
			if below := len(slices.Collect(s.Subtree(n.id))) - 1; below != s.Descendants(n.id) {
				t.Fatalf("%s has %d descendants, but counts %d", n.path, below, s.Descendants(n.id))
			}
		}
		if s.Len() != len(live) || s.Descendants(Root) != len(live)-1 {
			t.Fatalf("the store counts %d of %d nodes", s.Len(), len(live))
		}
	}
}

// Only a collision of hashes would show a wrong answer here through Find.
func TestAPathIsCheckedWhateverWasWrittenLast(t *testing.T) {
	s := newRooted(t)
	ids := map[string]ID{"": Root}
	add := func(paths ...string) {
		for _, p := range paths {
			slash := strings.LastIndexByte(p, '/')
			ids[p] = s.Add(ids[p[:slash]], []byte(p), []byte(p[slash+1:]), nil, &Meta{})
		}
	}
	checkAll := func(when string) {
		for _, asked := range []string{"", "/x", "/a", "/b", "/c", "/a/x", "/b/x", "/c/x", "/a/x/x", "/b/x/x", "/a/a/x"} {
			for actual, id := range ids {
				if got := s.hasPath(id, []byte(asked)); got != (asked == actual) {
					t.Errorf("%s, %q is %q: %v", when, actual, asked, got)
				}
			}
		}
	}
	add("/a", "/b", "/a/x", "/b/x", "/a/x/x")
	for written, id := range ids {
		s.ExpectSiblings(id, []byte(written))
		checkAll("after " + written)
	}
	s.ExpectSiblings(ids["/b/x"], []byte("/b/x"))
	for _, p := range []string{"/b/x", "/b"} {
		s.Remove(ids[p], []byte(p))
		delete(ids, p)
	}
	add("/c", "/c/x")
	checkAll("with the directory's ID reused")
}

func TestSpaceFollowsShiftingSizes(t *testing.T) {
	const count = 10000
	s := newRooted(t)
	var ids []ID
	for i := range count {
		path := fmt.Appendf(nil, "/%d", i)
		ids = append(ids, s.Add(Root, path, path[1:], nil, &Meta{}))
	}
	// A few nodes stay behind in each class, as they would pin the pages of a slab.
	sizes := []int{2000, 1500, 1000, 10}
	for round, size := range sizes {
		data := make([]byte, size)
		for i, id := range ids {
			if i%100 >= round {
				s.SetData(id, data)
			}
		}
	}
	if held := s.contents.held(); held > len(sizes)*slackBytes {
		t.Errorf("%d bytes are held for under 1 MB of data", held)
	}
	if s.Close(); s.contents.held()+s.lists.held() != 0 {
		t.Error("memory is held after Close")
	}
}

func TestIndexSurvivesCollisions(t *testing.T) {
	random, index := rand.New(rand.NewPCG(3, 4)), newIndex()
	hash := func(id ID) uint32 { return uint32(id%7) - 3 } // a cluster that wraps round
	var present [40]bool
	for range 5000 {
		id := ID(1 + random.IntN(len(present)-1))
		if found := index.Find(hash(id), func(other ID) bool { return other == id }); (found == id) != present[id] {
			t.Fatalf("looking for %d gives %d", id, found)
		}
		if present[id] = !present[id]; present[id] {
			index.Add(hash(id), id)
		} else {
			index.Remove(hash(id), id)
		}
	}
}
