package nodes

import (
	"math/bits"
	"unsafe"

	"github.com/gozk/gozk/internal/hugepage"
)

const (
	// A vector doubles until it has smallBytes. Then it takes whole chunks, whose
	// pages cost nothing until they are used.
	smallBytes = 1 << 20
	chunkBytes = 64 << 20
	// slackBytes keep a length that hovers from freeing the same pages each time.
	slackBytes = 2 * hugepage.Size
)

// A vector is an array of equal cells, held in chunks so that growing it never
// copies much. A push may move the cells of the first chunk.
type vector struct {
	chunks   [][]byte
	cellSize int
	shift    uint8 // a full chunk has 1<<shift cells
	mask     uint32
	len, cap uint32
	used     uint32 // the greatest len since pages were last given back
}

func newVector(cellSize int) vector {
	shift := bits.Len(uint(max(chunkBytes/cellSize, 1))) - 1
	return vector{cellSize: cellSize, shift: uint8(shift), mask: 1<<shift - 1}
}

func (v *vector) pointer(i uint32) unsafe.Pointer {
	return unsafe.Pointer(&v.chunks[i>>(v.shift&31)][int(i&v.mask)*v.cellSize])
}

func (v *vector) cell(i uint32) []byte { return unsafe.Slice((*byte)(v.pointer(i)), v.cellSize) }

// push adds a cell of undefined content.
func (v *vector) push() uint32 {
	if v.len == v.cap {
		v.grow()
	}
	v.len++
	v.used = max(v.used, v.len)
	return v.len - 1
}

func (v *vector) grow() {
	full := v.mask + 1
	if v.cap >= full {
		v.chunks, v.cap = append(v.chunks, allocate(int(full)*v.cellSize)), v.cap+full
		return
	}
	if v.cap = max(2*v.cap, uint32(1<<10/v.cellSize), 1); int(v.cap)*v.cellSize > smallBytes {
		v.cap = full
	}
	block := allocate(int(v.cap) * v.cellSize)
	for _, old := range v.chunks {
		copy(block, old)
		release(old)
	}
	v.chunks = [][]byte{block}
}

// pop drops the last cell.
func (v *vector) pop() {
	if v.len--; int(v.used-v.len)*v.cellSize < slackBytes {
		return
	}
	v.used = v.len
	current := v.len >> v.shift
	for _, chunk := range v.chunks[current+1:] {
		release(chunk)
		v.cap -= v.mask + 1
	}
	clear(v.chunks[current+1:])
	v.chunks = v.chunks[:current+1]
	chunk, end := v.chunks[current], int(v.len&v.mask)*v.cellSize
	discard(chunk, min((end+hugepage.Size-1)&^(hugepage.Size-1), len(chunk)))
}

func (v *vector) close() {
	for _, chunk := range v.chunks {
		release(chunk)
	}
	v.chunks, v.len, v.cap, v.used = nil, 0, 0, 0
}

// A pool holds pointer-free records under numbers that never change. Number 0
// means none.
type pool[T any] struct {
	cells    vector
	nextFree uint32 // each free record starts with the number of the next
}

func newPool[T any]() pool[T] {
	var record T
	p := pool[T]{cells: newVector(int(unsafe.Sizeof(record)))}
	p.cells.push()
	return p
}

func (p *pool[T]) at(i uint32) *T { return (*T)(p.cells.pointer(i)) }

// add returns a record of undefined content.
func (p *pool[T]) add() uint32 {
	i := p.nextFree
	if i == 0 {
		return p.cells.push()
	}
	p.nextFree = *(*uint32)(p.cells.pointer(i))
	return i
}

func (p *pool[T]) remove(i uint32) {
	var zero T
	*p.at(i) = zero
	*(*uint32)(p.cells.pointer(i)) = p.nextFree
	p.nextFree = i
}

// view reinterprets memory as pointer-free values.
func view[T any](b []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(value)))
}
