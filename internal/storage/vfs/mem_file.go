package vfs

import (
	"io"
	"os"
)

// released is the life of a closed handle or lock.
const released = -1

// A memFile is an open handle on a file of a Mem.
type memFile struct {
	fs       *Mem
	path     string
	inode    *inode
	life     int
	writable bool
}

func (f *memFile) inspect(op string, do func()) error {
	return f.fs.inspect(op, f.path, func() error { return f.ifOpen(do) })
}

func (f *memFile) mutate(op string, do func()) error {
	return f.fs.mutate(op, f.path, func() error {
		if !f.writable {
			return os.ErrPermission
		}
		return f.ifOpen(do)
	})
}

func (f *memFile) ifOpen(do func()) error {
	if f.life != f.fs.life {
		return os.ErrClosed
	}
	do()
	return nil
}

func (f *memFile) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.inspect("read", func() { n = f.inode.read(p, offset) })
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *memFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.mutate("write", func() { f.inode.write(p, offset) }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *memFile) Size() (size int64, err error) {
	err = f.inspect("stat", func() { size = f.inode.size })
	return size, err
}

func (f *memFile) Truncate(size int64) error {
	return f.mutate("truncate", func() { f.inode.truncate(size) })
}

func (f *memFile) Sync() error  { return f.mutate("sync", f.inode.sync) }
func (f *memFile) Close() error { return f.inspect("close", func() { f.life = released }) }
