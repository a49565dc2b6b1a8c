package storage

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

const (
	// maxUnsynced caps the bytes written between two syncs, and so how far a
	// power loss can scatter its damage.
	maxUnsynced = 1 << 20

	// A sync is quicker when it allocates no blocks, so small batches write
	// zeros ahead of themselves. For large ones that costs more than it saves.
	smallBatch  = 32 << 10
	minZeroFill = 4 << 10
	maxZeroFill = 512 << 10
)

var errNotRecovered = errors.New("the log was appended to before it was recovered")

// A logWriter is the end of the newest log.
type logWriter struct {
	ready  bool // the end of the history is known
	log    *logFile
	file   vfs.Appender
	fresh  bool  // the file still has its temporary name
	filled int64 // the file's size
	roll   bool

	batch      []byte
	usualBatch int   // a moving average of its length
	batchBytes int64 // as counted by Unsynced
	last       protocol.Zxid
	spare      []entry
}

// Sync makes all that was appended durable, and returns the last durable
// zxid. After one failure it always fails.
func (s *Store) Sync() (durable protocol.Zxid, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	err = s.flush()
	return s.Durable(), err
}

func (s *Store) flush() error {
	if s.failure != nil {
		return s.failure
	}
	entries := s.queue.swap(s.writer.spare)
	if err := s.writeEntries(entries); err != nil {
		s.failure = fmt.Errorf("writing the transaction log: %w", err)
	}
	clear(entries)
	s.writer.spare = entries[:0]
	return s.failure
}

func (s *Store) writeEntries(entries []entry) error {
	w := &s.writer
	for i := range entries {
		e := &entries[i]
		if err := w.admit(e); err != nil {
			return err
		}
		// Any epoch's first zxid can follow any record, so a file that began
		// with one could hide the loss of the file before it.
		w.roll = w.roll || e.roll
		newFile := w.file == nil || w.roll && e.zxid.Counter() != 1
		if newFile || len(w.batch)+e.size() > maxUnsynced {
			if err := s.commitBatch(); err != nil {
				return err
			}
		}
		if newFile {
			if err := s.startLog(e.zxid); err != nil {
				return err
			}
		}
		if len(w.batch) == 0 {
			// A longer batch is written in parts, each of which may overwrite the buffer.
			buffer := w.file.Buffer(w.log.end)
			w.batch = buffer[:0:min(cap(buffer), maxUnsynced)]
		}
		w.batch, w.last = appendRecord(w.batch, e.txn), e.zxid
		w.batchBytes += int64(e.size())
	}
	return s.commitBatch()
}

// admit refuses a record that recovery would refuse.
func (w *logWriter) admit(e *entry) error {
	switch {
	case !w.ready:
		return errNotRecovered
	case len(e.txn) < protocol.TxnHeaderSize || zxidOf(e.txn) != e.zxid:
		return fmt.Errorf("transaction %v does not carry that zxid in its header", e.zxid)
	case !e.zxid.Follows(w.last):
		return fmt.Errorf("transaction %v cannot follow %v", e.zxid, w.last)
	}
	return nil
}

// startLog begins a file under a temporary name, since Apache would take a
// zxid from the name of a log that is still empty.
func (s *Store) startLog(first protocol.Zxid) error {
	if err := s.closeLog(); err != nil {
		return err
	}
	w := &s.writer
	log := &logFile{file: file{filepath.Join(s.logDir, fileName(logPrefix, first, "")), first}, own: true}
	f, err := s.fs.Create(vfs.TempPath(log.path))
	if err != nil {
		return err
	}
	w.log, w.file, w.fresh, w.filled, w.roll = log, s.appenderFor(f), true, 0, false
	w.batch = appendFileHeader(w.batch, logMagic)
	return nil
}

// resumeLog makes the next records go to the end of an existing log.
func (s *Store) resumeLog(log *logFile) error {
	f, err := s.fs.Edit(log.path)
	if err != nil {
		return err
	}
	w := &s.writer
	w.filled, err = f.Size()
	w.log, w.file, w.fresh = log, s.appenderFor(f), false
	return err
}

func (s *Store) appenderFor(f vfs.File) vfs.Appender {
	if s.opts.NoSync { // Even so, a later file must not outlive the end of this one.
		return vfs.SyncOnClose(f)
	}
	return vfs.SyncEachAppend(f)
}

func (s *Store) closeLog() error {
	f := s.writer.file
	if f == nil {
		return nil
	}
	s.writer.file = nil
	return f.Close()
}

func (s *Store) commitBatch() error {
	w := &s.writer
	if len(w.batch) == 0 {
		return nil
	}
	log, fresh := w.log, w.fresh
	end := log.end + int64(len(w.batch))
	w.usualBatch += (len(w.batch) - w.usualBatch) / 8
	if end > w.filled && w.usualBatch <= smallBatch {
		w.batch = append(w.batch, make([]byte, s.zeroFill(end))...)
	}
	w.filled = max(w.filled, log.end+int64(len(w.batch)))
	if err := s.writeSynced(w.batch, log.end); err != nil {
		return err
	}
	if fresh {
		if err := s.nameLog(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	if fresh {
		s.logs = append(s.logs, log)
	}
	log.extend(w.last, end)
	s.durable.Store(int64(w.last))
	s.mu.Unlock()
	s.queue.unsynced.Add(-w.batchBytes)
	w.batch, w.batchBytes = nil, 0
	return nil
}

// zeroFill grows with the file, so that a quiet server's log stays small.
func (s *Store) zeroFill(end int64) int64 {
	n := min(max(end, minZeroFill), maxZeroFill)
	if s.opts.PreAllocBytes > 0 {
		n = min(n, s.opts.PreAllocBytes)
	}
	return n
}

// writeSynced needs several syncs only for a record above maxUnsynced. It cuts
// that at sector boundaries, where recovery looks for unwritten space.
func (s *Store) writeSynced(b []byte, offset int64) error {
	for len(b) > 0 {
		n := len(b)
		if n > maxUnsynced {
			n = maxUnsynced - int(offset%vfs.SectorSize)
		}
		if err := s.writer.file.Append(b[:n], offset); err != nil {
			return err
		}
		b, offset = b[n:], offset+int64(n)
	}
	return nil
}

func (s *Store) nameLog() error {
	log := s.writer.log
	if err := s.closeLog(); err != nil { // Windows cannot rename an open file.
		return err
	}
	if err := vfs.RenameDurably(s.fs, vfs.TempPath(log.path), log.path); err != nil {
		return err
	}
	if !s.opts.NoSync {
		if err := s.recordReach(log.zxid); err != nil {
			return err
		}
	}
	return s.resumeLog(log)
}
