// Package storage keeps a server's history on disk in Apache ZooKeeper's
// formats: the transaction log, snapshots and the epoch files.
//
// The history is the newest good snapshot and every log record above it.
// Transactions and trees are opaque here. The package starts no goroutine and
// decides nothing by clock or chance, so it can be simulated.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

const defaultRetainCount = 3

// ErrClosed reports the use of a closed Store, reader or writer.
var ErrClosed = errors.New("storage is closed")

// Options configure a Store.
type Options struct {
	FS vfs.FS // the real one if nil
	// DataDir and LogDir each hold a version-2 directory. LogDir defaults to DataDir.
	DataDir, LogDir string
	Compression     string // of new snapshots: "", "gz" or "snappy"
	PreAllocBytes   int64  // if positive, caps the zeros written ahead of the log
	NoSync          bool   // acknowledge log records without syncing them
	NoDigest        bool   // write snapshots without the tree's digest
	TrustEmpty      bool   // with no snapshot, replay the logs over an empty tree
	// MaxRecordBytes raises the generous limit on one value in a snapshot.
	// A log record is bounded only by the size of its file.
	MaxRecordBytes int
	RetainCount    int // snapshots that purging keeps; 3 if zero
	Purge          PurgeMode
	Log            zerolog.Logger
}

// A Store is one server's files. Call Recover before anything else.
//
// Its locks are taken in the order of the fields.
type Store struct {
	opts            Options
	fs              vfs.FS
	snapDir, logDir string
	dirLocks        []io.Closer

	// housekeeping is held to publish, remove or cut files. Sync never waits for it.
	housekeeping sync.Mutex

	writing sync.Mutex
	writer  logWriter
	failure error // once set, nothing more is written

	smallFiles sync.Mutex

	queue   queue
	durable atomic.Int64

	// mu guards the catalog, and is never held across I/O.
	mu sync.Mutex
	catalog
}

// A catalog is what the store knows about its history and who is using it.
type catalog struct {
	logs      []*logFile
	snapshots []*snapshotFile
	base      protocol.Zxid // the logs are known to be continuous above it
	readers   map[*LogReader]bool
	drafts    map[*SnapshotWriter]bool
	draftID   int
	closed    bool
}

// Open creates and locks the directories, and clears away unfinished files.
func Open(opts Options) (*Store, error) {
	if !slices.Contains(compressions(), opts.Compression) {
		return nil, fmt.Errorf("unknown snapshot compression %q: want gz, snappy or none", opts.Compression)
	}
	if opts.FS == nil {
		opts.FS = vfs.OS()
	}
	if opts.RetainCount <= 0 {
		opts.RetainCount = defaultRetainCount
	}
	s := newStore(opts)
	if s.fs == vfs.OS() && sameDirectory(s.snapDir, s.logDir) {
		s.logDir = s.snapDir
	}
	for _, dir := range s.dirs() {
		if err := s.claim(dir); err != nil {
			return nil, errors.Join(err, s.unlock())
		}
	}
	return s, nil
}

// newStore touches no file.
func newStore(opts Options) *Store {
	return &Store{
		opts:    opts,
		fs:      opts.FS,
		snapDir: filepath.Join(opts.DataDir, VersionDir),
		logDir:  filepath.Join(cmp.Or(opts.LogDir, opts.DataDir), VersionDir),
		catalog: catalog{readers: map[*LogReader]bool{}, drafts: map[*SnapshotWriter]bool{}},
	}
}

func (s *Store) dirs() []string { return slices.Compact([]string{s.snapDir, s.logDir}) }

// sameDirectory sees through two spellings of one path. The first is created.
func sameDirectory(a, b string) bool {
	_ = vfs.OS().MkdirAll(a) // claim reports a failure
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (s *Store) claim(dir string) error {
	if err := s.fs.MkdirAll(dir); err != nil {
		return err
	}
	lock, err := s.fs.Lock(filepath.Join(dir, lockName))
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", dir, err)
	}
	s.dirLocks = append(s.dirLocks, lock)
	entries, err := s.fs.List(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name, vfs.TempPrefix) {
			if err := s.fs.Remove(filepath.Join(dir, e.Name)); err != nil {
				return err
			}
		}
	}
	// A killed server can leave renames that are visible but not durable.
	return s.fs.SyncDir(dir)
}

func (s *Store) unlock() (err error) {
	for _, lock := range s.dirLocks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// Close syncs the log and releases the directories.
func (s *Store) Close() error {
	defer s.exclude()()
	if errors.Is(s.failure, ErrClosed) {
		return nil
	}
	err := errors.Join(s.flush(), s.closeLog())
	if err == nil && len(s.logs) > 0 {
		err = s.recordReach(s.Durable())
	}
	s.failure = ErrClosed
	s.smallFiles.Lock()
	defer s.smallFiles.Unlock()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	return errors.Join(err, s.unlock())
}

// exclude stops all other changes to the history until release is called.
func (s *Store) exclude() (release func()) {
	s.housekeeping.Lock()
	s.writing.Lock()
	return func() {
		s.writing.Unlock()
		s.housekeeping.Unlock()
	}
}

func (s *Store) checkOpen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	return nil
}

// Durable returns the last zxid that is safely on disk.
func (s *Store) Durable() protocol.Zxid { return protocol.Zxid(s.durable.Load()) }

// SnapshotBytes returns the uncompressed size of the newest snapshot.
func (s *Store) SnapshotBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.newestSnapshot(); f != nil {
		return f.plainSize
	}
	return 0
}

// Sizes returns the disk space taken by snapshots and by logs.
func (s *Store) Sizes() (snapBytes, logBytes int64) {
	for _, dir := range s.dirs() {
		entries, _ := s.fs.List(dir) // A figure for display: an unreadable directory counts as empty.
		for _, e := range entries {
			switch {
			case strings.HasPrefix(e.Name, snapshotPrefix):
				snapBytes += e.Size
			case strings.HasPrefix(e.Name, logPrefix):
				logBytes += e.Size
			}
		}
	}
	return snapBytes, logBytes
}
