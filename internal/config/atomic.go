package config

import (
	"errors"
	"os"

	"github.com/gozk/gozk/internal/storage/vfs"
)

// writeAtomic durably replaces the file at path.
func writeAtomic(path, text string, mode os.FileMode) error {
	return vfs.WriteAtomic(modeFS{vfs.OS(), mode}, path, []byte(text))
}

// A modeFS gives new files zoo.cfg's mode, so that whoever could read the
// configuration still can.
type modeFS struct {
	vfs.FS
	mode os.FileMode
}

func (m modeFS) Create(path string) (vfs.File, error) {
	// A crash may have left a read-only file here, which could not be opened.
	if err := m.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	f, err := m.FS.Create(path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, m.mode); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
