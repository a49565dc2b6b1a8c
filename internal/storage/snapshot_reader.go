package storage

import (
	"errors"
	"io"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A SnapshotReader reads the newest snapshot and the log above it while the
// store is in use, and keeps those files from being purged.
type SnapshotReader struct {
	Zxid protocol.Zxid
	// Decoder is at the start of the state. Its Tee is the caller's to use.
	Decoder *jute.Decoder
	Log     *LogReader

	snapshot *snapshotFile
	stream   *snapshotStream
}

// OpenSnapshot opens the newest good snapshot, or returns ErrNoHistory.
func (s *Store) OpenSnapshot() (*SnapshotReader, error) {
	r, err := s.pinNewestSnapshot()
	if err != nil {
		return nil, err
	}
	if err = r.Log.skipTo(r.Zxid); err == nil {
		r.stream, err = s.openSnapshotStream(r.snapshot)
		err = snapshotError(r.snapshot, 0, err)
	}
	if err != nil {
		r.Log.Close()
		return nil, err
	}
	r.Decoder = jute.NewStreamDecoder(r.stream, r.stream.limit)
	return r, nil
}

func (s *Store) pinNewestSnapshot() (*SnapshotReader, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := s.newestSnapshot()
	if snapshot == nil {
		return nil, ErrNoHistory
	}
	log, err := s.newLogReader(snapshot.zxid)
	return &SnapshotReader{Zxid: snapshot.zxid, Log: log, snapshot: snapshot}, err
}

// Tee is Decoder.Tee.
func (r *SnapshotReader) Tee(w io.Writer) { r.Decoder.Tee(w) }

// Finish flushes and ends any Tee, and verifies the state that was consumed.
// A snapshot that proves damaged is not offered again.
func (r *SnapshotReader) Finish() error {
	d := r.Decoder
	d.Tee(nil)
	err := r.stream.readSeal(d, nil)
	if !errors.Is(err, errBadSeal) && !errors.Is(err, jute.ErrLength) {
		return err // If there is one, it may be the Tee's.
	}
	r.Log.store.mu.Lock()
	r.snapshot.plainSize = 0
	r.Log.store.mu.Unlock()
	return snapshotError(r.snapshot, fileHeaderSize+d.Offset(), err)
}

// Close releases the files, those of Log included.
func (r *SnapshotReader) Close() {
	r.stream.file.Close()
	r.Log.Close()
}
