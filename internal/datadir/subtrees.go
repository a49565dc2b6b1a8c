package datadir

import (
	"cmp"
	"slices"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
)

// A Subtree is the size of a znode and all below it.
type Subtree struct {
	Path   string `json:"path"`
	Znodes int64  `json:"znodes"`
	Bytes  int64  `json:"bytes"` // of paths and data
}

// measure visits each znode after its children. It leaves the Subtree's Path unset.
func measure(tree *datatree.Tree, visit func(path []byte, depth int, size Subtree)) {
	var path []byte
	var descend func(depth int) Subtree
	descend = func(depth int) Subtree {
		node, _ := tree.Find(path)
		own := node.Stat()
		size := Subtree{Znodes: 1, Bytes: int64(len(path)) + int64(own.DataLength)}
		if parent := len(path); own.NumChildren > 0 {
			names := jute.NewDecoder(node.AppendChildren(nil))
			for range names.Count() {
				path = append(append(path, '/'), names.Buffer()...)
				child := descend(depth + 1)
				size.Znodes, size.Bytes, path = size.Znodes+child.Znodes, size.Bytes+child.Bytes, path[:parent]
			}
		}
		visit(path, depth, size)
		return size
	}
	descend(0)
}

// largest returns the biggest subtrees whose roots are at most maxDepth deep.
func largest(tree *datatree.Tree, count, maxDepth int) []Subtree {
	top := []Subtree{}
	if count <= 0 {
		return top
	}
	measure(tree, func(path []byte, depth int, size Subtree) {
		if depth == 0 || depth > maxDepth || len(top) == count && size.Bytes <= top[count-1].Bytes {
			return
		}
		size.Path = string(path)
		i, _ := slices.BinarySearchFunc(top, size, func(a, b Subtree) int {
			return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path))
		})
		top = slices.Insert(top, i, size)
		top = top[:min(len(top), count)]
	})
	return top
}
