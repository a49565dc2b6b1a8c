package nodes

import (
	"math/bits"
	"unsafe"
)

const chunkBytes = 1 << 20

// A vector is an array of equal cells, held in chunks so that growing it never
// copies much. A push may move the cells of the first chunk.
type vector struct {
	chunks   [][]byte
	cellSize int
	shift    uint8 // a full chunk has 1<<shift cells
	mask     uint32
	len, cap uint32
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
	return v.len - 1
}

func (v *vector) grow() {
	full := v.mask + 1
	if v.cap > 0 && v.cap < full {
		old := v.chunks[0]
		v.cap *= 2
		v.chunks[0] = allocate(int(v.cap) * v.cellSize)
		copy(v.chunks[0], old)
		release(old)
		return
	}
	cells := full
	if v.cap == 0 {
		cells = max(full>>10, 1) // about 1 KiB
	}
	v.chunks = append(v.chunks, allocate(int(cells)*v.cellSize))
	v.cap += cells
}

// pop drops the last cell. Half a chunk of slack keeps a length that hovers at
// a chunk's edge from mapping and unmapping it each time.
func (v *vector) pop() {
	v.len--
	if full := v.mask + 1; v.cap-v.len >= full+full/2 {
		last := len(v.chunks) - 1
		release(v.chunks[last])
		v.chunks[last], v.chunks = nil, v.chunks[:last]
		v.cap -= full
	}
}

func (v *vector) close() {
	for _, chunk := range v.chunks {
		release(chunk)
	}
	v.chunks, v.len, v.cap = nil, 0, 0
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
