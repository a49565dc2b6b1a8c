package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// The reach file, beside the snapshots, says that there is a log and how far it
// is known to go. Without it, a missing log directory would pass for an empty
// one, and some damage for a torn tail. It is written with each new log and at
// each clean stop.
const reachName = "reach"

// epochText is part of the record, since Apache may cut the log in a later epoch.
func (s *Store) epochText() string {
	text, _ := vfs.ReadFile(s.fs, filepath.Join(s.snapDir, currentEpochName))
	return strings.TrimSpace(string(text))
}

func (s *Store) recordReach(zxid protocol.Zxid) error {
	return vfs.WriteAtomic(s.fs, s.statePath(reachName), fmt.Appendf(nil, "%x %q\n", int64(zxid), s.epochText()))
}

// forgetReach comes before any cut of the log.
func (s *Store) forgetReach() error {
	if err := s.fs.Remove(s.statePath(reachName)); errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return s.fs.SyncDir(s.snapDir)
}

func (s *Store) checkReach(logs []*logFile, last protocol.Zxid) error {
	path := s.statePath(reachName)
	text, err := readState(s.fs, path)
	if text == nil {
		return err
	}
	var reach int64
	var epoch string
	_, _ = fmt.Sscanf(string(text), "%x %q", &reach, &epoch) // if unreadable, it only says that there is a log
	remedy := fmt.Sprintf("(to start with what is left, delete %s)", path)
	switch {
	case len(logs) == 0:
		return damage(s.logDir, 0, "this server had a transaction log, and there is none here: check dataLogDir %s", remedy)
	case epoch == s.epochText() && last < protocol.Zxid(reach):
		return damage(logs[len(logs)-1].path, logs[len(logs)-1].end, "the log reached %v, and now ends at %v %s", protocol.Zxid(reach), last, remedy)
	}
	return nil
}
