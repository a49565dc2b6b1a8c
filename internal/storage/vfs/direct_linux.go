package vfs

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gozk/gozk/internal/hugepage"
)

// blockSize is what a direct write's place, length and memory are multiples of.
const blockSize = 4096

// An append of over busyBytes moves the buffer to huge pages, which the disk takes in one piece.
const busyBytes = 128 << 10

// A directAppender writes whole blocks past the system's cache.
type directAppender struct {
	cached File // for reading
	direct osFile
	// blocks are what the file holds at start. The next append begins among them.
	blocks []byte
	start  int64
}

// direct returns nil unless the file system vouches for direct writes of such
// blocks. Some accept them and then fail, or use the cache anyway.
func (f osFile) direct() Appender {
	var stat unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat)
	if err != nil || stat.Mask&unix.STATX_DIOALIGN == 0 || stat.Dio_offset_align == 0 || max(stat.Dio_offset_align, stat.Dio_mem_align) > blockSize {
		return nil
	}
	direct, err := os.OpenFile(f.Name(), os.O_WRONLY|unix.O_DIRECT, 0)
	if err != nil {
		return nil
	}
	return &directAppender{cached: f, direct: osFile{direct}}
}

// Buffer returns the very place that Append would copy to.
func (a *directAppender) Buffer(offset int64) []byte {
	if !a.moveTo(offset) {
		return nil
	}
	return a.blocks[len(a.blocks):]
}

// moveTo leaves in blocks only what precedes offset in its block, unless they lack that.
func (a *directAppender) moveTo(offset int64) bool {
	start := offset - offset%blockSize
	if start < a.start || offset > a.start+int64(len(a.blocks)) {
		return false
	}
	a.blocks, a.start = append(a.blocks[:0], a.blocks[start-a.start:offset-a.start]...), start
	return true
}

func (a *directAppender) Append(b []byte, offset int64) error {
	kept := int(offset % blockSize)
	known := a.moveTo(offset)
	blocks, start := a.room(kept+len(b)), offset-int64(kept)
	if known {
		copy(blocks, a.blocks)
	} else if n, err := a.cached.ReadAt(blocks[:kept], start); err == nil || errors.Is(err, io.EOF) {
		clear(blocks[n:kept])
	} else {
		a.blocks = nil
		return err
	}
	clear(blocks[kept+copy(blocks[kept:], b):])
	a.blocks, a.start = blocks, start
	return a.direct.writeSynced(blocks, start)
}

// room returns aligned blocks for size bytes, in the last write's memory if they fit.
func (a *directAppender) room(size int) []byte {
	size = (size + blockSize - 1) &^ (blockSize - 1)
	if size <= cap(a.blocks) {
		return a.blocks[:size]
	}
	if size > busyBytes {
		return hugepage.Make((size + hugepage.Size - 1) / hugepage.Size)[:size]
	}
	memory := make([]byte, max(size, 2*cap(a.blocks))+blockSize)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % blockSize
	return memory[skip:][:size]
}

func (a *directAppender) Close() error { return errors.Join(a.direct.Close(), a.cached.Close()) }
