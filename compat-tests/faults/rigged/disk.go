package rigged

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"syscall"
	"time"

	"github.com/gozk/gozk/internal/storage/vfs"
)

// A disk is the real file system, but slow or full on demand.
type disk struct {
	vfs.FS
	panel *panel
}

func noSpace(path string) error { return &fs.PathError{Op: "write", Path: path, Err: syscall.ENOSPC} }

func (d disk) Create(path string) (vfs.File, error) {
	if d.panel.current().DiskFull {
		return nil, noSpace(path)
	}
	return d.wrap(d.FS.Create, path)
}

func (d disk) Edit(path string) (vfs.File, error) { return d.wrap(d.FS.Edit, path) }

func (d disk) wrap(open func(string) (vfs.File, error), path string) (vfs.File, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	return &file{File: f, panel: d.panel, path: path}, nil
}

// A file keeps writes in memory until it is synced or otherwise used, so that
// kill -9 loses them as a power cut would.
type file struct {
	vfs.File
	panel *panel
	path  string

	mu   sync.Mutex
	held []write
}

type write struct {
	data   []byte
	offset int64
}

func (f *file) WriteAt(b []byte, offset int64) (n int, err error) {
	n = len(b)
	if f.panel.current().DiskFull { // some whole sectors may still fit
		end := (offset + rand.Int64N(int64(n)+1)) / vfs.SectorSize * vfs.SectorSize
		n, err = int(max(end-offset, 0)), noSpace(f.path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = append(f.held, write{bytes.Clone(b[:n]), offset})
	return n, err
}

func (f *file) flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.held {
		if _, err := f.File.WriteAt(w.data, w.offset); err != nil {
			return err
		}
	}
	f.held = nil
	return nil
}

func (f *file) Sync() error {
	time.Sleep(f.panel.current().SyncDelay)
	return errors.Join(f.flush(), f.File.Sync())
}

func (f *file) Truncate(size int64) error { return errors.Join(f.flush(), f.File.Truncate(size)) }

func (f *file) Close() error { return errors.Join(f.flush(), f.File.Close()) }

func (f *file) ReadAt(b []byte, offset int64) (int, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(b, offset)
}

func (f *file) Size() (int64, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.Size()
}
