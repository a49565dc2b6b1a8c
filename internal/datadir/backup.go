package datadir

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const copyBuffer = 256 << 10

// BackedUp describes a backup.
type BackedUp struct {
	Zxid    protocol.Zxid
	Files   int
	Bytes   int64
	LeftOut []error // about damaged files that the latest state does not need
}

// Backup writes a backup to an empty file, and reads it back. Unless latestOnly
// is set it takes older files too, so that a restore can stop at an earlier point.
// It builds no tree, and so takes no memory from a server on the same machine.
func (s *Source) Backup(ctx context.Context, out *os.File, latestOnly bool) (*BackedUp, error) {
	found, err := s.replay("checking", checksumsOnly{}, End)
	if err != nil {
		return nil, err
	}
	files := s.Files
	if latestOnly {
		files = s.Needed(found.Snapshot)
	}
	result := &BackedUp{}
	m := manifest{manifestFormat, time.Now().UTC(), found.Last, max(s.epoch(), found.Last.Epoch()), !found.HasSnapshot}
	if err := s.writeArchive(out, files, m, result); err != nil {
		return nil, err
	}
	// A server that rejoins its leader can rewrite a log while it is copied.
	written, err := readBackup(ctx, out, s.bar)
	if err == nil {
		defer written.Close()
		found, err = written.replay("verifying", checksumsOnly{}, End)
	}
	if err != nil {
		return nil, fmt.Errorf("the copy is not whole, so try again: %w", err)
	}
	result.Zxid = found.Last
	return result, nil
}

func (s *Source) writeArchive(out io.Writer, files []storage.ViewFile, m manifest, result *BackedUp) error {
	archive := zip.NewWriter(out)
	add := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Store, Modified: m.Made}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	w, err := add(manifestName)
	if err == nil {
		err = json.NewEncoder(w).Encode(m)
	}
	if err != nil {
		return err
	}
	s.bar.Bytes("copying", 2*totalSize(files))
	buffer := make([]byte, copyBuffer)
	for _, f := range files {
		used, err := s.Check(f, nil)
		if err = explain(err); errors.Is(err, ErrDamaged) {
			result.LeftOut = append(result.LeftOut, err)
			continue
		} else if err != nil {
			return err
		} else if used == 0 {
			continue
		}
		if w, err = add(path.Join(storage.VersionDir, filepath.Base(f.Path))); err != nil {
			return err
		}
		if _, err := io.CopyBuffer(w, io.NewSectionReader(f.Content, 0, used), buffer); err != nil {
			return err
		}
		result.Files, result.Bytes = result.Files+1, result.Bytes+used
	}
	return archive.Close()
}

// checksumsOnly is a replay target that keeps nothing.
type checksumsOnly struct{}

func (checksumsOnly) Reset()                                      {}
func (checksumsOnly) Load(d *jute.Decoder, _ protocol.Zxid) error { return datatree.SkipSnapshot(d) }
func (checksumsOnly) FuzzyUntil(protocol.Zxid, uint64) error      { return nil }
func (checksumsOnly) Replay(protocol.Zxid, []byte) error          { return nil }
