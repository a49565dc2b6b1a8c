package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gozk/gozk/internal/storage/adler"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	snapshotBuffer = 16 << 10
	// snapshotSlice bounds the dirty data that a sync of the log can queue behind.
	snapshotSlice = 2 << 20
)

// A SnapshotWriter writes one snapshot, concurrently with the log. End it with
// Publish, Install or Abort. It is for one goroutine at a time.
type SnapshotWriter struct {
	store    *Store
	snapshot *snapshotFile
	digest   uint64
	temp     string

	file     slicedFile
	buffered *bufio.Writer
	plain    io.WriteCloser
	sum      adler.Sum
	size     int64
	err      error
}

// CreateSnapshot starts the snapshot of a state that is exact at zxid.
func (s *Store) CreateSnapshot(zxid protocol.Zxid, digest uint64) (_ *SnapshotWriter, err error) {
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	path := filepath.Join(s.snapDir, fileName(snapshotPrefix, zxid, s.opts.Compression))
	w := &SnapshotWriter{
		store:    s,
		snapshot: &snapshotFile{file: file{path, zxid}, compression: s.opts.Compression},
		digest:   digest,
		sum:      adler.Empty,
	}
	s.mu.Lock()
	s.draftID++
	s.drafts[w], w.temp = true, vfs.TempPath(path)+"."+strconv.Itoa(s.draftID)
	s.mu.Unlock()
	defer func() {
		if err != nil {
			w.Abort()
		}
	}()
	if w.file.File, err = s.fs.Create(w.temp); err != nil {
		return nil, err
	}
	w.buffered = bufio.NewWriterSize(&w.file, snapshotBuffer)
	if w.plain, err = compress(w.buffered, s.opts.Compression); err != nil {
		return nil, err
	}
	if _, err = w.Write(appendFileHeader(nil, snapshotMagic)); err != nil {
		return nil, err
	}
	return w, nil
}

// Write adds the next bytes of the state: sessions, ACLs and nodes.
func (w *SnapshotWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		w.sum = w.sum.Add(p)
		w.size += int64(len(p))
		n, w.err = w.plain.Write(p)
	}
	return n, w.err
}

// Publish makes the log durable up to the snapshot, adds the snapshot to the
// history and purges old files. A snapshot that a Truncate or Install has
// overtaken is dropped instead.
func (w *SnapshotWriter) Publish() error {
	defer w.Abort()
	s, snapshot := w.store, w.snapshot
	if err := w.seal(); err != nil {
		return err
	}
	s.housekeeping.Lock()
	defer s.housekeeping.Unlock()
	if err := s.checkOpen(); err != nil || !w.wanted() {
		return err
	}
	if err := s.syncUpTo(snapshot.zxid); err != nil {
		return err
	}
	if err := w.rename(); err != nil {
		return err
	}
	s.mu.Lock()
	s.snapshots = slices.DeleteFunc(s.snapshots, func(f *snapshotFile) bool { return f.path == snapshot.path })
	s.snapshots = append(s.snapshots, snapshot)
	sortSnapshots(s.snapshots)
	s.mu.Unlock()
	if err := s.purge(); err != nil {
		s.opts.Log.Warn().Err(err).Msg("could not purge old files")
	}
	return nil
}

func (s *Store) syncUpTo(zxid protocol.Zxid) error {
	if s.Durable() >= zxid {
		return nil
	}
	durable, err := s.Sync()
	if err == nil && durable < zxid && zxid.Counter() != 0 { // An epoch's start is no record.
		err = fmt.Errorf("snapshot %v is ahead of the log, which ends at %v", zxid, durable)
	}
	return err
}

// Abort discards the snapshot, unless it has been published or installed.
func (w *SnapshotWriter) Abort() {
	s := w.store
	s.mu.Lock()
	delete(s.drafts, w)
	s.mu.Unlock()
	if w.file.File != nil {
		w.file.Close()
	}
	if w.temp != "" && s.checkOpen() == nil {
		_ = s.fs.Remove(w.temp) // Failing that, the next Open removes it.
	}
	w.file.File, w.temp, w.err = nil, "", ErrClosed
}

func (w *SnapshotWriter) wanted() bool {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return w.store.drafts[w]
}

// seal completes the temporary file and makes its content durable.
func (w *SnapshotWriter) seal() error {
	parts := [][]byte{nil}
	if !w.store.opts.NoDigest { // Apache would mistake the last part alone for a digest.
		zxid := jute.AppendInt64(nil, int64(w.snapshot.zxid))
		digest := jute.AppendInt64(jute.AppendInt32(slices.Clone(zxid), digestVersion), int64(w.digest))
		parts = append(parts, digest, zxid)
	}
	for _, part := range parts {
		_, _ = w.Write(part) // The next Write repeats any error.
		if _, err := w.Write(appendSeal(nil, uint32(w.sum))); err != nil {
			return err
		}
	}
	w.snapshot.plainSize = w.size
	if err := errors.Join(w.plain.Close(), w.buffered.Flush()); err != nil {
		return err
	}
	f := w.file.File
	w.file.File = nil
	return errors.Join(f.Sync(), f.Close())
}

func (w *SnapshotWriter) rename() error {
	if err := vfs.RenameDurably(w.store.fs, w.temp, w.snapshot.path); err != nil {
		return err
	}
	w.temp = ""
	return nil
}

// A slicedFile appends to a file, and syncs it after every snapshotSlice.
type slicedFile struct {
	vfs.File
	size int64
}

func (f *slicedFile) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		room := int(snapshotSlice - f.size%snapshotSlice)
		var n int
		n, err = f.WriteAt(p[written:min(len(p), written+room)], f.size)
		written, f.size = written+n, f.size+int64(n)
		if err == nil && n == room {
			err = f.Sync()
		}
	}
	return written, err
}
