package vfs

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// ErrReadOnly reports a change to a ReadOnly file system.
var ErrReadOnly = errors.New("the files are open only for reading")

// ReadOnly is a fixed set of files, by path, that refuses every change.
type ReadOnly map[string]*io.SectionReader

// List implements FS.
func (r ReadOnly) List(dir string) (entries []Entry, _ error) {
	for _, path := range slices.Sorted(maps.Keys(r)) {
		if filepath.Dir(path) == dir {
			entries = append(entries, Entry{filepath.Base(path), r[path].Size()})
		}
	}
	return entries, nil
}

// Open implements FS.
func (r ReadOnly) Open(path string) (File, error) {
	if content, ok := r[path]; ok {
		return readOnlyFile{content}, nil
	}
	return nil, &os.PathError{Op: "open", Path: path, Err: os.ErrNotExist}
}

// Edit implements FS. The file can be read and synced, but not written.
func (r ReadOnly) Edit(path string) (File, error) { return r.Open(path) }

// MkdirAll implements FS.
func (ReadOnly) MkdirAll(string) error { return ErrReadOnly }

// Create implements FS.
func (ReadOnly) Create(string) (File, error) { return nil, ErrReadOnly }

// Rename implements FS.
func (ReadOnly) Rename(_, _ string) error { return ErrReadOnly }

// Remove implements FS.
func (ReadOnly) Remove(string) error { return ErrReadOnly }

// SyncDir implements FS.
func (ReadOnly) SyncDir(string) error { return nil }

// Lock implements FS.
func (ReadOnly) Lock(string) (io.Closer, error) { return nil, ErrReadOnly }

type readOnlyFile struct{ *io.SectionReader }

func (f readOnlyFile) Size() (int64, error)             { return f.SectionReader.Size(), nil }
func (readOnlyFile) WriteAt([]byte, int64) (int, error) { return 0, ErrReadOnly }
func (readOnlyFile) Truncate(int64) error               { return ErrReadOnly }
func (readOnlyFile) Sync() error                        { return nil }
func (readOnlyFile) Close() error                       { return nil }
