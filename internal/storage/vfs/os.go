package vfs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// OS returns the real file system.
func OS() FS { return osFS{} }

type osFS struct{}

func (fs osFS) MkdirAll(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) || parent == dir {
		return err
	}
	if err := fs.MkdirAll(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return fs.SyncDir(parent)
}

func (osFS) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, e := range found {
		info, err := e.Info()
		switch {
		case errors.Is(err, os.ErrNotExist): // Removed since the directory was read.
		case err != nil:
			return nil, err
		case !info.IsDir():
			entries = append(entries, Entry{e.Name(), info.Size()})
		}
	}
	return entries, nil
}

func (osFS) Create(path string) (File, error) { return open(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC) }
func (osFS) Open(path string) (File, error)   { return open(path, os.O_RDONLY) }
func (osFS) Edit(path string) (File, error)   { return open(path, os.O_RDWR) }
func (osFS) Rename(from, to string) error     { return os.Rename(from, to) }
func (osFS) Remove(path string) error         { return os.Remove(path) }

func (osFS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // It has no way to sync a directory.
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (osFS) Lock(path string) (io.Closer, error) {
	lock := flock.New(path)
	held, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !held {
		return nil, ErrLocked
	}
	return lock, nil
}

type osFile struct{ *os.File }

func open(path string, flags int) (File, error) {
	f, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
