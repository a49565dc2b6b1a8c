// Package wholefile writes a file that gets its name only once it is complete.
package wholefile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gozk/gozk/internal/storage/vfs"
)

// Write lets fill write a private file, and then durably names it path. If
// there is a file of that name, it fails with [os.ErrExist] unless told to replace it.
func Write(path string, replace bool, fill func(*os.File) error) error {
	if err := mayTake(path, replace); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close(), mayTake(path, replace)); err != nil {
		return err
	}
	return vfs.RenameDurably(vfs.OS(), f.Name(), path)
}

func mayTake(path string, replace bool) error {
	switch info, err := os.Lstat(path); {
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case err == nil && !replace:
		return fmt.Errorf("%s: %w; --force replaces it", path, os.ErrExist)
	}
	return nil
}
