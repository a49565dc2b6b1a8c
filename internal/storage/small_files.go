package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/storage/vfs"
)

const (
	acceptedEpochName = "acceptedEpoch"
	currentEpochName  = "currentEpoch"
)

// Epochs returns the stored epochs. A missing one is the epoch of the last
// zxid. A history that is ahead of the files raises only the accepted epoch:
// its sync may never have finished, but its epoch must not be used again.
func (s *Store) Epochs() (accepted, current int64, err error) {
	s.smallFiles.Lock()
	defer s.smallFiles.Unlock()
	logged := s.Durable().Epoch()
	if current, err = s.readEpoch(currentEpochName, logged); err != nil {
		return 0, 0, err
	}
	if accepted, err = s.readEpoch(acceptedEpochName, current); err != nil {
		return 0, 0, err
	}
	if accepted = max(accepted, logged); accepted < current {
		path := filepath.Join(s.snapDir, acceptedEpochName)
		return 0, 0, damage(path, 0, "the accepted epoch %d is below the current epoch %d", accepted, current)
	}
	return accepted, current, nil
}

func (s *Store) readEpoch(name string, ifMissing int64) (int64, error) {
	path := filepath.Join(s.snapDir, name)
	text, err := vfs.ReadFile(s.fs, path)
	if errors.Is(err, os.ErrNotExist) {
		return ifMissing, nil
	} else if err != nil {
		return 0, err
	}
	epoch, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 31)
	if err != nil {
		return 0, damage(path, 0, "want an epoch in decimal, found %.20q", text)
	}
	// A killed server can leave a value that is visible but not durable.
	return int64(epoch), s.editSynced(path, nil)
}

// SetAcceptedEpoch durably stores the last epoch that a leader proposed.
func (s *Store) SetAcceptedEpoch(epoch int64) error { return s.writeEpoch(acceptedEpochName, epoch) }

// SetCurrentEpoch durably stores the last epoch whose sync finished.
func (s *Store) SetCurrentEpoch(epoch int64) error { return s.writeEpoch(currentEpochName, epoch) }

func (s *Store) writeEpoch(name string, epoch int64) error {
	s.smallFiles.Lock()
	defer s.smallFiles.Unlock()
	if err := s.checkOpen(); err != nil {
		return err
	}
	path, text := filepath.Join(s.snapDir, name), strconv.AppendInt(nil, epoch, 10)
	old, err := vfs.ReadFile(s.fs, path)
	if err != nil || len(old) != len(text) {
		return vfs.WriteAtomic(s.fs, path, text)
	}
	// Within one sector and with no change of size, a write is atomic in
	// itself. That saves an election the slower of two syncs.
	return s.editSynced(path, func(f vfs.File) error {
		_, err := f.WriteAt(text, 0)
		return err
	})
}

// ReadState returns a small private file of gozk's, or nil if there is none.
func (s *Store) ReadState(name string) ([]byte, error) { return readState(s.fs, s.statePath(name)) }

// ReadState is [Store.ReadState] for a real directory, which may be in use.
func ReadState(dataDir, name string) ([]byte, error) {
	return readState(vfs.OS(), filepath.Join(dataDir, VersionDir, ownPrefix+name))
}

func readState(fs vfs.FS, path string) ([]byte, error) {
	data, err := vfs.ReadFile(fs, path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// WriteState durably replaces a small private file, under a name that Apache ignores.
func (s *Store) WriteState(name string, data []byte) error {
	s.smallFiles.Lock()
	defer s.smallFiles.Unlock()
	if err := s.checkOpen(); err != nil {
		return err
	}
	if err := vfs.WriteAtomic(s.fs, s.statePath(name), data); err != nil {
		return fmt.Errorf("storing %s: %w", name, err)
	}
	return nil
}

func (s *Store) statePath(name string) string { return filepath.Join(s.snapDir, ownPrefix+name) }
