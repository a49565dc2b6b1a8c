package storage

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// VersionDir is the directory, inside dataDir and dataLogDir, that holds the files.
const VersionDir = "version-2"

const (
	logPrefix      = "log."
	snapshotPrefix = "snapshot."

	// Apache takes any name that starts like a log or a snapshot for one, so
	// all other files start with ownPrefix.
	ownPrefix      = "gozk."
	lockName       = ownPrefix + "lock"
	tornPrefix     = ownPrefix + "torn."
	damagedPrefix  = ownPrefix + "damaged."
	replacedPrefix = ownPrefix + "replaced."
)

// A log or snapshot starts with a magic number, a version and a database id.
// Apache never interprets the id, so ours tells who wrote a file.
const (
	fileHeaderSize = 16
	logMagic       = 0x5a4b4c47 // ZKLG
	snapshotMagic  = 0x5a4b534e // ZKSN
	formatVersion  = 2
	ownDatabaseID  = 0x676f7a6b // gozk
)

func appendFileHeader(b []byte, magic int32) []byte {
	return jute.AppendInt64(jute.AppendInt32(jute.AppendInt32(b, magic), formatVersion), ownDatabaseID)
}

// decodeFileHeader reports whether a header is of the wanted kind, and whether gozk wrote it.
func decodeFileHeader(header []byte, magic int32) (valid, own bool) {
	d := jute.NewDecoder(header)
	kind, version, id := d.Int32(), d.Int32(), d.Int64()
	valid = kind == magic && version == formatVersion
	return valid, valid && id == ownDatabaseID
}

// IsLogOrSnapshot reports whether f starts with the magic number of either.
func IsLogOrSnapshot(f io.ReaderAt) bool {
	var start [4]byte
	n, _ := f.ReadAt(start[:], 0)
	d := jute.NewDecoder(start[:n])
	magic := d.Int32()
	return magic == logMagic || magic == snapshotMagic
}

// A file is a log, named by its first zxid, or a snapshot, named by its last.
type file struct {
	path string
	zxid protocol.Zxid
}

func fileName(prefix string, zxid protocol.Zxid, compression string) string {
	return strings.TrimSuffix(prefix+strconv.FormatInt(int64(zxid), 16)+"."+compression, ".")
}

func parseFileName(name, prefix string) (zxid protocol.Zxid, compression string, ok bool) {
	hex, compression, _ := strings.Cut(strings.TrimPrefix(name, prefix), ".")
	n, err := strconv.ParseUint(hex, 16, 63)
	zxid = protocol.Zxid(n)
	return zxid, compression, err == nil && name == fileName(prefix, zxid, compression)
}

// withPrefix returns the path under which the file is no part of the history.
func (f file) withPrefix(prefix string) string {
	return filepath.Join(filepath.Dir(f.path), prefix+filepath.Base(f.path))
}

// listFiles returns the logs and snapshots on disk, oldest first.
func (s *Store) listFiles() (logs []*logFile, snapshots []*snapshotFile, err error) {
	for _, dir := range s.dirs() {
		entries, err := s.fs.List(dir)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range entries {
			path, home := filepath.Join(dir, e.Name), dir
			if zxid, suffix, ok := parseFileName(e.Name, logPrefix); ok && suffix == "" {
				logs, home = append(logs, &logFile{file: file{path, zxid}}), s.logDir
			}
			if zxid, suffix, ok := parseFileName(e.Name, snapshotPrefix); ok && slices.Contains(compressions(), suffix) {
				snapshots, home = append(snapshots, &snapshotFile{file: file{path, zxid}, compression: suffix}), s.snapDir
			}
			if home != dir {
				return nil, nil, fmt.Errorf("%s is in the wrong directory: move it to %s, or correct dataDir and dataLogDir", path, home)
			}
		}
	}
	slices.SortFunc(logs, func(a, b *logFile) int { return cmp.Compare(a.zxid, b.zxid) })
	sortSnapshots(snapshots)
	return logs, snapshots, nil
}

// firstLogFor returns the index of the first log that may hold records above zxid.
func firstLogFor(logs []*logFile, zxid protocol.Zxid) int {
	i := 0
	for i+1 < len(logs) && logs[i+1].zxid-1 <= zxid {
		i++
	}
	return i
}

// A DamageError says that the files do not hold a whole history.
type DamageError struct {
	Path    string
	Offset  int64
	Problem string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s, offset %d: %s; restore the files from a backup, or, if the rest of the ensemble is healthy, "+
		"move this server's %s directories away so that it copies the data from the leader", e.Path, e.Offset, e.Problem, VersionDir)
}

func damage(path string, offset int64, format string, args ...any) error {
	return &DamageError{path, offset, fmt.Sprintf(format, args...)}
}
