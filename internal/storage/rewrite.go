package storage

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// ErrCannotTruncate reports that the files hold no history that ends at the wanted zxid.
var ErrCannotTruncate = errors.New("cannot truncate the history to that zxid")

// Truncate drops all records and snapshots above zxid. A crash leaves the
// history ending at zxid or at some later point of it.
func (s *Store) Truncate(zxid protocol.Zxid) error {
	defer s.exclude()()
	if err := s.flush(); err != nil || s.writer.ready && zxid == s.Durable() {
		return err
	}
	logs, snapshots, err := s.listFiles()
	if err != nil {
		return err
	}
	kept, dropped := splitSnapshots(snapshots, zxid)
	if len(kept) == 0 {
		return fmt.Errorf("%w: no snapshot is as old as %v", ErrCannotTruncate, zxid)
	}
	base := kept[len(kept)-1]
	w := &walk{last: base.zxid, until: zxid, visit: func(protocol.Zxid, []byte) error { return nil }}
	if err = snapshotError(base, 0, s.verifySnapshot(base)); err == nil {
		err = w.run(s.fs, logs)
	}
	if _, damaged := errors.AsType[*DamageError](err); damaged {
		return fmt.Errorf("%w: %w", ErrCannotTruncate, err)
	} else if err != nil {
		return err
	}
	if w.last != zxid {
		return fmt.Errorf("%w: it would end at %v, not %v", ErrCannotTruncate, w.last, zxid)
	}
	return s.rewrite(zxid, func() error {
		if err := s.forgetReach(); err != nil {
			return err
		}
		// The logs go first: a snapshot above zxid may be all that bridges a gap in them.
		if err := s.adopt(w, logs, kept); err != nil {
			return err
		}
		return s.removeSnapshots(dropped)
	})
}

// Install publishes the snapshot in place of the whole history. The caller has
// stopped appending. A crash leaves the new history, or the old one with all
// that it held up to the snapshot's zxid.
func (w *SnapshotWriter) Install() error {
	defer w.Abort()
	s, zxid := w.store, w.snapshot.zxid
	if err := w.seal(); err != nil {
		return err
	}
	defer s.exclude()()
	if err := s.flush(); err != nil {
		return err
	}
	logs, snapshots, err := s.listFiles()
	if err != nil {
		return err
	}
	cut := &walk{last: zxid, until: zxid}
	if err := cut.run(s.fs, logs); err != nil {
		return err
	}
	snapshots = slices.DeleteFunc(snapshots, func(f *snapshotFile) bool { return f.path == w.snapshot.path })
	older, newer := splitSnapshots(snapshots, zxid)
	return s.rewrite(math.MinInt64, func() (err error) {
		if err := s.forgetReach(); err != nil {
			return err
		}
		// Once the snapshot has its name, any record above it would be replayed onto it.
		if logs, err = s.trimLogs(cut, logs); err != nil {
			return err
		}
		if err := w.rename(); err != nil {
			return err
		}
		if err := s.removeSnapshots(newer); err != nil {
			return err
		}
		if err := s.retire(older, logs); err != nil {
			return err
		}
		return s.adopt(&walk{last: zxid, until: zxid}, nil, []*snapshotFile{w.snapshot})
	})
}

// splitSnapshots separates those at or below zxid from those above.
func splitSnapshots(files []*snapshotFile, zxid protocol.Zxid) (upTo, above []*snapshotFile) {
	n := 0
	for n < len(files) && files[n].zxid <= zxid {
		n++
	}
	return files[:n:n], files[n:]
}

// rewrite runs a change to the files under exclude. It ends all readers and
// the unpublished snapshots above keep. A change left half done stops the store.
func (s *Store) rewrite(keep protocol.Zxid, change func() error) error {
	s.mu.Lock()
	clear(s.readers)
	maps.DeleteFunc(s.drafts, func(w *SnapshotWriter, _ bool) bool { return w.snapshot.zxid > keep })
	s.logs, s.snapshots, s.base = nil, nil, math.MaxInt64 // Nothing is served meanwhile.
	s.mu.Unlock()
	if s.failure = s.closeLog(); s.failure == nil {
		s.failure = change()
	}
	return s.failure
}

// adopt makes the history that w walked, from the last of snapshots, the store's.
func (s *Store) adopt(w *walk, logs []*logFile, snapshots []*snapshotFile) error {
	logs, err := s.trimLogs(w, logs)
	if err != nil {
		return err
	}
	s.writer = logWriter{ready: true, last: w.last}
	if n := len(logs); n > 0 && logs[n-1].own && logs[n-1].last == w.last {
		if err := s.resumeLog(logs[n-1]); err != nil {
			return err
		}
	}
	s.queue.restart(w.growth)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs, s.snapshots, s.base = logs, snapshots, 0
	if n := len(snapshots); n > 0 {
		s.base = snapshots[n-1].zxid
	}
	s.durable.Store(int64(w.last))
	return nil
}

// trimLogs makes the logs durably end where w did, and returns those that are
// left. It works backwards, so that a crash leaves no gap.
func (s *Store) trimLogs(w *walk, logs []*logFile) ([]*logFile, error) {
	remove := func(log *logFile) error {
		logs = slices.DeleteFunc(logs, func(l *logFile) bool { return l == log })
		if err := s.fs.Remove(log.path); err != nil {
			return err
		}
		return s.fs.SyncDir(s.logDir)
	}
	for len(logs) > 0 && logs[len(logs)-1].zxid > w.until {
		if err := remove(logs[len(logs)-1]); err != nil {
			return nil, err
		}
	}
	for _, log := range slices.Backward(w.read) {
		err := s.keepTornTail(log)
		switch {
		case err != nil:
		case log.end == 0: // Apache would take a zxid from the name of an empty log.
			err = remove(log.logFile)
		case log.stopped || log.torn != nil:
			err = s.editSynced(log.path, func(f vfs.File) error { return f.Truncate(log.end) })
		default:
			err = s.editSynced(log.path, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return logs, nil
}

func (s *Store) keepTornTail(log walkedLog) error {
	if log.torn == nil {
		return nil
	}
	kept := fmt.Sprintf("%s.%d", log.withPrefix(tornPrefix), log.end)
	s.opts.Log.Warn().Str("file", log.path).Int64("offset", log.end).Str("keptAs", kept).
		Msg("cutting off a write that a crash left unfinished")
	return vfs.WriteAtomic(s.fs, kept, log.torn)
}

func (s *Store) removeSnapshots(files []*snapshotFile) error {
	for _, f := range slices.Backward(files) {
		if err := s.fs.Remove(f.path); err != nil {
			return err
		}
	}
	return s.fs.SyncDir(s.snapDir)
}

// editSynced runs edit, if there is one, on a file and then syncs it.
func (s *Store) editSynced(path string, edit func(vfs.File) error) error {
	f, err := s.fs.Edit(path)
	if err != nil {
		return err
	}
	if edit != nil {
		err = edit(f)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
