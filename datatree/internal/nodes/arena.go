package nodes

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Each cell starts with the ID of the node that it belongs to.
const ownerSize = 4

// An arena holds variable-sized blobs in size classes. Each class stays dense:
// its last cell moves into any hole. So no pattern of sizes fragments it.
type arena struct{ classes []vector }

// classOf returns the smallest class that fits a blob. Cells grow in steps of 8
// bytes up to 128, and then in eight steps for each doubling.
func classOf(size int) uint8 {
	last := uint(size + ownerSize - 1)
	step := bits.Len(last|64) - 4
	return uint8((step-3)*8 + int(last>>step))
}

func cellSize(class int) int {
	step := max(class/8-1, 0)
	return (class - step*8 + 1) << (step + 3)
}

// blob returns the first size bytes of a blob.
func (a *arena) blob(class uint8, cell uint32, size int) []byte {
	return unsafe.Slice((*byte)(a.classes[class].pointer(cell)), ownerSize+size)[ownerSize:]
}

// add makes a blob of undefined content. It may move others of its class.
func (a *arena) add(class uint8, owner ID) (cell uint32) {
	for len(a.classes) <= int(class) {
		a.classes = append(a.classes, newVector(cellSize(len(a.classes))))
	}
	cells := &a.classes[class]
	cell = cells.push()
	binary.NativeEndian.PutUint32(cells.cell(cell), uint32(owner))
	return cell
}

// remove frees a cell, and returns the node whose blob moved into it, if any.
func (a *arena) remove(class uint8, cell uint32) (moved ID) {
	cells := &a.classes[class]
	if last := cells.len - 1; cell != last {
		copy(cells.cell(cell), cells.cell(last))
		moved = ID(binary.NativeEndian.Uint32(cells.cell(cell)))
	}
	cells.pop()
	return moved
}

func (a *arena) close() {
	for i := range a.classes {
		a.classes[i].close()
	}
}
