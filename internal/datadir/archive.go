package datadir

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// A backup is a zip file that holds a manifest and a version-2 directory.
// Nothing is compressed, so the files can be read where they lie.
const (
	manifestName   = "gozk-backup.json"
	manifestFormat = 1
	maxManifest    = 1 << 16
)

type manifest struct {
	Format     int           `json:"format"`
	Made       time.Time     `json:"made"`
	Zxid       protocol.Zxid `json:"zxid"`
	Epoch      int64         `json:"epoch"`
	TrustEmpty bool          `json:"trustEmpty,omitempty"`
}

// OpenBackup opens a backup and verifies its checksums. Reads fail once ctx ends.
func OpenBackup(ctx context.Context, path string, bar *progress.Bar) (*Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := readBackup(ctx, f, bar)
	if err != nil {
		f.Close()
		return nil, err
	}
	source.file = f
	return source, nil
}

func readBackup(ctx context.Context, f *os.File, bar *progress.Bar) (*Source, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if storage.IsLogOrSnapshot(f) {
		return nil, fmt.Errorf("%s is one snapshot or log, not a backup: name its data directory, or restore a snapshot with --snapshot", f.Name())
	}
	bar.Bytes("verifying", info.Size())
	files, m, err := readArchive(io.NewSectionReader(watchedReader{ctx, f, bar}, 0, info.Size()), f)
	if err != nil {
		return nil, damaged("%s is not a whole gozk backup: %w", f.Name(), err)
	}
	source, err := OpenDir(ctx, storage.Options{FS: files, TrustEmpty: m.TrustEmpty}, bar)
	if err == nil {
		source.manifest = m
	}
	return source, err
}

// readArchive verifies the archive by way of watched, and returns its files within plain.
func readArchive(watched *io.SectionReader, plain io.ReaderAt) (vfs.ReadOnly, *manifest, error) {
	archive, err := zip.NewReader(watched, watched.Size())
	if err != nil {
		return nil, nil, err
	}
	files := vfs.ReadOnly{}
	for _, entry := range archive.File {
		offset, err := verifyEntry(entry)
		if err != nil {
			return nil, nil, fmt.Errorf("%.100q: %w", entry.Name, err)
		}
		files[filepath.FromSlash(entry.Name)] = io.NewSectionReader(plain, offset, int64(entry.UncompressedSize64))
	}
	if files[manifestName] == nil {
		return nil, nil, errors.New("it has no " + manifestName)
	}
	var m manifest
	if err := json.NewDecoder(io.LimitReader(files[manifestName], maxManifest)).Decode(&m); err != nil || m.Format != manifestFormat {
		return nil, nil, errors.New("its " + manifestName + " is in an unknown format")
	}
	return files, &m, nil
}

func verifyEntry(entry *zip.File) (offset int64, err error) {
	if entry.Method != zip.Store {
		return 0, errors.New("it has been compressed; unzip it and use the directory")
	}
	content, err := entry.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, content, make([]byte, copyBuffer)); err != nil {
		return 0, err
	}
	return entry.DataOffset()
}

type watchedReader struct {
	ctx  context.Context
	file io.ReaderAt
	bar  *progress.Bar
}

func (r watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	r.bar.Add(len(p))
	return r.file.ReadAt(p, offset)
}
