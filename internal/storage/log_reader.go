package storage

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/gozk/gozk/protocol"
)

// ErrNoHistory reports that the files do not reach back to the wanted point.
var ErrNoHistory = errors.New("the history does not reach back that far")

var errRewritten = errors.New("the history changed while it was being read")

// A LogReader reads durable records while the store is in use, and keeps its
// files from being purged. It fails once the history is truncated, replaced or
// recovered. It is for one goroutine at a time.
type LogReader struct {
	store   *Store
	start   protocol.Zxid
	last    protocol.Zxid
	log     *logFile // nil before the first
	scanner logScanner
	peeked  []byte
}

// OpenLog returns a reader of the records above after, or ErrNoHistory.
func (s *Store) OpenLog(after protocol.Zxid) (*LogReader, error) {
	s.mu.Lock()
	r, err := s.newLogReader(after)
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if err := r.skipTo(after); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// newLogReader registers a reader at the nearest known point at or before
// after. The caller holds mu.
func (s *Store) newLogReader(after protocol.Zxid) (*LogReader, error) {
	switch {
	case s.closed:
		return nil, ErrClosed
	case after < s.base:
		return nil, ErrNoHistory
	}
	r := &LogReader{store: s, last: s.base}
	seek := func(log *logFile, b bookmark) {
		if b.zxid <= after {
			r.log, r.last = log, max(r.last, b.zxid)
			r.scanner = logScanner{offset: b.offset, limit: b.offset}
		}
	}
	for _, log := range s.logs {
		for _, b := range log.bookmarks {
			seek(log, b)
		}
		seek(log, bookmark{log.last, log.end})
	}
	r.start = r.last
	s.readers[r] = true
	return r, nil
}

func (r *LogReader) skipTo(after protocol.Zxid) error {
	for start := r.last; ; start = r.last {
		txn, err := r.read()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if txn == nil || r.last > after {
			r.store.mu.Lock()
			defer r.store.mu.Unlock()
			r.start, r.peeked = start, txn
			return nil
		}
	}
}

// Start returns the greatest zxid in the history at or below the one asked for.
func (r *LogReader) Start() protocol.Zxid { return r.start }

// Next returns the next record, whose bytes are the caller's to keep. At the
// durable end it returns io.EOF, until more becomes durable.
func (r *LogReader) Next() (zxid protocol.Zxid, txn []byte, err error) {
	if txn, r.peeked = r.peeked, nil; txn == nil {
		txn, err = r.read()
	}
	// Checked after the read, which may have raced with a rewrite of the file.
	if stale := r.checkCurrent(); stale != nil {
		err = stale
	}
	if err != nil {
		return 0, nil, err
	}
	return r.last, bytes.Clone(txn), nil
}

func (r *LogReader) checkCurrent() error {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	if !r.store.readers[r] {
		return errRewritten
	}
	return nil
}

func (r *LogReader) read() ([]byte, error) {
	for {
		offset := r.scanner.offset
		txn, err := r.scanner.next()
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			if err := r.advance(); err != nil {
				return nil, err
			}
			continue
		case errors.Is(err, errBadRecord):
			return nil, damage(r.log.path, offset, "the log is damaged: a record is unreadable")
		default:
			return nil, err
		}
		if zxid := zxidOf(txn); zxid > r.last {
			if !zxid.Follows(r.last) {
				return nil, damage(r.log.path, offset, "the history has a gap: transaction %v comes after %v", zxid, r.last)
			}
			r.last = zxid
			return txn, nil
		}
	}
}

// advance gives the scanner more to read, in its file or the next.
func (r *LogReader) advance() (err error) {
	s := r.store
	s.mu.Lock()
	log, end := r.log, int64(0)
	if rest := r.remaining(); len(rest) > 0 {
		log, end = rest[0], rest[0].end
	}
	s.mu.Unlock()
	if end == 0 {
		return io.EOF
	}
	if log != r.log {
		r.closeFile()
		r.log, r.scanner = log, logScanner{offset: fileHeaderSize, buf: r.scanner.buf}
	}
	if r.scanner.file == nil {
		if r.scanner.file, err = s.fs.Open(log.path); err != nil {
			return err
		}
	}
	r.scanner.limit = end
	return nil
}

// remaining returns the logs with records left to read. The caller holds mu.
func (r *LogReader) remaining() []*logFile {
	logs := r.store.logs
	i := slices.IndexFunc(logs, func(log *logFile) bool { return log.last > r.last })
	if i < 0 || !r.store.readers[r] {
		return nil
	}
	return logs[i:]
}

// Size returns roughly how many bytes are left to read.
func (r *LogReader) Size() int64 {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	size := int64(len(r.peeked))
	for _, log := range r.remaining() {
		size += log.end
		if log == r.log {
			size -= r.scanner.offset
		}
	}
	return size
}

// Close releases the reader's files.
func (r *LogReader) Close() {
	r.closeFile()
	r.scanner = logScanner{}
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	delete(r.store.readers, r)
}

func (r *LogReader) closeFile() {
	if r.scanner.file != nil {
		r.scanner.file.Close()
	}
}
