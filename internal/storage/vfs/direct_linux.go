package vfs

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// blockSize is what a direct write's place, length and memory are multiples of.
const blockSize = 4096

// A directFile writes whole blocks past the system's cache. It still needs Sync:
// O_DSYNC would save that call, but some kernels then lose a file's new size.
type directFile struct {
	File   // for all but writing
	direct *os.File
	// blocks are those of the last write, at start. The next one begins among them.
	blocks []byte
	start  int64
}

// direct leaves the file as it is unless its file system vouches for direct
// writes of such blocks. Some accept them and then fail, or use the cache anyway.
func (f osFile) direct() File {
	var stat unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat)
	if err != nil || stat.Mask&unix.STATX_DIOALIGN == 0 || stat.Dio_offset_align == 0 || max(stat.Dio_offset_align, stat.Dio_mem_align) > blockSize {
		return f
	}
	direct, err := os.OpenFile(f.Name(), os.O_WRONLY|unix.O_DIRECT, 0)
	if err != nil {
		return f
	}
	return &directFile{File: f, direct: direct}
}

func (f *directFile) WriteAt(b []byte, offset int64) (int, error) {
	kept := int(offset % blockSize)
	start, blocks := offset-int64(kept), f.room(kept+len(b))
	if start >= f.start && offset <= f.start+int64(len(f.blocks)) {
		copy(blocks[:kept], f.blocks[start-f.start:])
	} else if n, err := f.ReadAt(blocks[:kept], start); err == nil || errors.Is(err, io.EOF) {
		clear(blocks[n:kept])
	} else {
		f.blocks = nil
		return 0, err
	}
	clear(blocks[kept+copy(blocks[kept:], b):])
	f.blocks, f.start = blocks, start
	if _, err := f.direct.WriteAt(blocks, start); err != nil {
		return 0, err
	}
	return len(b), nil
}

// room returns aligned blocks for size bytes, in the last write's memory if they fit.
func (f *directFile) room(size int) []byte {
	size = (size + blockSize - 1) &^ (blockSize - 1)
	if size <= cap(f.blocks) {
		return f.blocks[:size]
	}
	memory := make([]byte, max(size, 2*cap(f.blocks))+blockSize)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % blockSize
	return memory[skip:][:size]
}

func (f *directFile) Close() error { return errors.Join(f.direct.Close(), f.File.Close()) }
