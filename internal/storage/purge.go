package storage

import (
	"errors"
	"slices"
)

// A PurgeMode says which files may be deleted once they are no longer needed.
type PurgeMode int

// The purge modes.
const (
	PurgeOwn   PurgeMode = iota // those that gozk wrote, and not Apache's
	PurgeAll                    // any
	PurgeNever                  // none
)

// purge deletes what the retained snapshots and open readers do not need.
// The caller holds housekeeping.
func (s *Store) purge() (err error) {
	if s.opts.Purge == PurgeNever {
		return nil
	}
	s.mu.Lock()
	snapshots, logs := s.takeUnneeded()
	s.mu.Unlock()
	for _, f := range snapshots {
		if s.mayDeleteSnapshot(f) {
			err = errors.Join(err, s.fs.Remove(f.path))
		}
	}
	for _, f := range logs {
		if s.mayDeleteLog(f) {
			err = errors.Join(err, s.fs.Remove(f.path))
		}
	}
	return err
}

// takeUnneeded removes from the catalog the files that nothing needs.
func (s *Store) takeUnneeded() (snapshots []*snapshotFile, logs []*logFile) {
	if len(s.snapshots) < s.opts.RetainCount {
		return nil, nil
	}
	floor := s.snapshots[len(s.snapshots)-s.opts.RetainCount].zxid
	for r := range s.readers {
		floor = min(floor, r.start)
	}
	snapshots, s.snapshots = splitSnapshots(s.snapshots, floor-1)
	n := firstLogFor(s.logs, floor)
	logs, s.logs = s.logs[:n], slices.Clone(s.logs[n:])
	if n > 0 {
		s.base = max(s.base, logs[n-1].last)
	}
	return snapshots, logs
}

// retire takes a replaced history out of sight: deleted where purging would
// delete it, and otherwise renamed.
func (s *Store) retire(snapshots []*snapshotFile, logs []*logFile) error {
	drop := func(f file, mayDelete bool) error {
		if mayDelete {
			return s.fs.Remove(f.path)
		}
		return s.fs.Rename(f.path, f.withPrefix(replacedPrefix))
	}
	for _, f := range snapshots {
		if err := drop(f.file, s.mayDeleteSnapshot(f)); err != nil {
			return err
		}
	}
	if err := s.fs.SyncDir(s.snapDir); err != nil {
		return err
	}
	for _, f := range logs {
		if err := drop(f.file, s.mayDeleteLog(f)); err != nil {
			return err
		}
	}
	return s.fs.SyncDir(s.logDir)
}

func (s *Store) mayDeleteSnapshot(snapshot *snapshotFile) bool {
	if s.opts.Purge != PurgeOwn {
		return s.opts.Purge == PurgeAll
	}
	stream, err := s.openSnapshotStream(snapshot)
	if err != nil {
		return false
	}
	defer stream.file.Close()
	return stream.own
}

func (s *Store) mayDeleteLog(log *logFile) bool {
	if s.opts.Purge != PurgeOwn {
		return s.opts.Purge == PurgeAll
	}
	f, err := s.fs.Open(log.path)
	if err != nil {
		return false
	}
	defer f.Close()
	header := make([]byte, fileHeaderSize)
	if readAt(f, header, 0) != nil {
		return false
	}
	_, own := decodeFileHeader(header, logMagic)
	return own
}
