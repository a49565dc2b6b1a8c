package storage

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// maxListings bounds how often a purge can make OpenView start over.
const maxListings = 10

// A View reads the files of a data directory, which it neither locks nor
// changes. It holds them open, so a running server may go on writing and purging.
type View struct {
	// Files has the snapshots and then the logs, oldest first.
	Files []ViewFile
	// OnRead, if set, hears of each read, and can fail it.
	OnRead func(bytes int) error

	store  *Store // over the held files
	held   vfs.ReadOnly
	opened []io.Closer
}

// A ViewFile is a log or a snapshot.
type ViewFile struct {
	Path    string
	Zxid    protocol.Zxid // a log's first, or a snapshot's last
	IsLog   bool
	Content *io.SectionReader

	compression string
}

// OpenView opens the logs and snapshots that are there now.
func OpenView(opts Options) (*View, error) {
	if opts.FS == nil {
		opts.FS = vfs.OS()
	}
	for listings := 1; ; listings++ {
		v := &View{held: vfs.ReadOnly{}}
		err := v.open(opts)
		// A purge can take a listed file, or every snapshot before it is listed.
		purged := errors.Is(err, os.ErrNotExist) || err == nil && (len(v.Files) == 0 || v.Files[0].IsLog)
		again := purged && listings < maxListings
		if err == nil && !again {
			return v, nil
		}
		if v.Close(); !again {
			return nil, err
		}
	}
}

func (v *View) open(opts Options) error {
	s := newStore(opts)
	logs, snapshots, err := s.listFiles()
	if err != nil {
		return err
	}
	for _, f := range snapshots {
		v.Files = append(v.Files, ViewFile{Path: f.path, Zxid: f.zxid, compression: f.compression})
	}
	for _, f := range logs {
		v.Files = append(v.Files, ViewFile{Path: f.path, Zxid: f.zxid, IsLog: true})
	}
	for i := range v.Files {
		if v.Files[i].Content, err = v.hold(s.fs, v.Files[i].Path); err != nil {
			return err
		}
	}
	for _, name := range []string{acceptedEpochName, currentEpochName} {
		if _, err := v.hold(s.fs, filepath.Join(s.snapDir, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	s.fs, v.store = v.held, s
	return nil
}

func (v *View) hold(fs vfs.FS, path string) (*io.SectionReader, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	v.opened = append(v.opened, f)
	size, err := f.Size()
	v.held[path] = io.NewSectionReader(viewReader{v, f}, 0, size)
	return v.held[path], err
}

type viewReader struct {
	view *View
	file vfs.File
}

func (r viewReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.view.OnRead != nil {
		if err := r.view.OnRead(len(p)); err != nil {
			return 0, err
		}
	}
	return r.file.ReadAt(p, offset)
}

// Close releases the files.
func (v *View) Close() {
	for _, f := range v.opened {
		f.Close()
	}
}

// Epoch returns the highest epoch in the epoch files and the files' names. An
// error is about an epoch file, and comes with the epoch that the rest shows.
func (v *View) Epoch() (epoch int64, err error) {
	for _, f := range v.Files {
		epoch = max(epoch, f.Zxid.Epoch())
	}
	for _, name := range []string{acceptedEpochName, currentEpochName} {
		stored, problem := v.store.readEpoch(name, 0)
		epoch, err = max(epoch, stored), cmp.Or(err, problem)
	}
	return epoch, err
}

// Needed returns the files that a replay from a snapshot reads.
func (v *View) Needed(snapshot protocol.Zxid) (files []ViewFile) {
	logs, _ := v.catalog()
	for _, f := range v.Files {
		if f.IsLog && f.Zxid >= logs[firstLogFor(logs, snapshot)].zxid || !f.IsLog && f.Zxid == snapshot {
			files = append(files, f)
		}
	}
	return files
}

// catalog returns the files with nothing known of them, as a walk needs them.
func (v *View) catalog() (logs []*logFile, snapshots []*snapshotFile) {
	for _, f := range v.Files {
		if f.IsLog {
			logs = append(logs, &logFile{file: file{f.Path, f.Zxid}})
		} else {
			snapshots = append(snapshots, f.asSnapshot())
		}
	}
	return logs, snapshots
}

func (f ViewFile) asSnapshot() *snapshotFile {
	return &snapshotFile{file: file{f.Path, f.Zxid}, compression: f.compression}
}
