// Package hugepage puts memory on large pages where the system allows. Memory
// that has left the processor's cache then costs far fewer page-table walks.
package hugepage

import "unsafe"

// Size is that of a huge page. One becomes resident whole, so they suit only
// buffers that are busy.
const Size = 2 << 20

// Make returns so many huge pages from Go's heap.
func Make(pages int) []byte {
	memory := make([]byte, (pages+1)*Size)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % Size
	memory = memory[skip:][: pages*Size : pages*Size]
	Prefer(memory)
	return memory
}
