// Package vfs is the small file-system interface under gozk's storage, with
// the real implementation and an in-memory one that can lose power.
package vfs

import (
	"errors"
	"io"
	"path/filepath"
)

// SectorSize is the unit that a disk is trusted to write whole or not at all.
const SectorSize = 512

// TempPrefix starts the name of a file that is not finished yet.
const TempPrefix = "gozk.tmp."

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("locked by another server")

// An FS is a file system. What it creates is private to its owner. Creating,
// renaming or removing a file is durable only after SyncDir.
type FS interface {
	// MkdirAll durably creates dir and its parents.
	MkdirAll(dir string) error
	// List returns the files in dir, sorted by name.
	List(dir string) ([]Entry, error)
	// Create opens an empty file for writing, in place of any old one.
	Create(path string) (File, error)
	// Open opens an existing file for reading.
	Open(path string) (File, error)
	// Edit opens an existing file for reading and writing.
	Edit(path string) (File, error)
	// Rename renames a file within its directory, in place of any old one.
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
	// Lock takes an exclusive lock that ends with the process, or returns ErrLocked.
	Lock(path string) (io.Closer, error)
}

// An Entry describes a file in a directory.
type Entry struct {
	Name string
	Size int64
}

// A File is an open file. Its content and size are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// TempPath returns where the file at path is prepared.
func TempPath(path string) string {
	return filepath.Join(filepath.Dir(path), TempPrefix+filepath.Base(path))
}

// WriteAtomic durably replaces a file. A crash leaves the old content or the new.
func WriteAtomic(fs FS, path string, data []byte) error {
	temp := TempPath(path)
	f, err := fs.Create(temp)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = fs.Remove(temp) // The write's error is the one to report.
		return err
	}
	return RenameDurably(fs, temp, path)
}

// RenameDurably renames a file and syncs its directory.
func RenameDurably(fs FS, from, to string) error {
	if err := fs.Rename(from, to); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(to))
}

// ReadFile returns a file's content. A missing file is [os.ErrNotExist].
func ReadFile(fs FS, path string) ([]byte, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(f, 0, size), data)
	return data, err
}
