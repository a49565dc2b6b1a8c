//go:build unix

package nodes

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gozk/gozk/internal/hugepage"
)

// Smaller blocks come from the Go heap, so a small tree makes no system call.
const minMapped = 64 << 10

// allocate returns zeroed memory that the garbage collector neither scans nor
// counts toward its next cycle. Like make, it panics when memory runs out.
func allocate(size int) []byte {
	if size < minMapped {
		return make([]byte, size)
	}
	block, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		panic(fmt.Errorf("cannot map %d bytes for znodes: %w", size, err))
	}
	if size >= hugepage.Size {
		hugepage.Prefer(block)
	}
	return block
}

// discard frees the pages of a large block from an offset on. They stay usable.
func discard(block []byte, from int) {
	if from < len(block) {
		_ = unix.Madvise(block[from:], unix.MADV_DONTNEED)
	}
}

func release(block []byte) {
	if len(block) >= minMapped {
		// A failure only leaves the block mapped.
		_ = unix.Munmap(block)
	}
}
