package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/gozk/gozk/internal/storage/adler"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A snapshot is a header, the state and a seal; then optionally the tree's
// digest and a seal; then optionally the last zxid and a seal. A seal is the
// int64 Adler-32 of all earlier bytes, and sealEnd.
const (
	sealEnd       = "\x00\x00\x00\x01/"
	sealSize      = 8 + len(sealEnd)
	digestVersion = 2

	minValueLimit = 256 << 20
)

var errBadSeal = errors.New("checksum mismatch")

// A snapshotFile is a snapshot and what is known of it.
type snapshotFile struct {
	file
	compression string
	plainSize   int64 // zero unless the file is known to be good
}

func sortSnapshots(files []*snapshotFile) {
	slices.SortStableFunc(files, func(a, b *snapshotFile) int { return cmp.Compare(a.zxid, b.zxid) })
}

// newestSnapshot returns the newest that is known to be good, or nil.
func (c *catalog) newestSnapshot() *snapshotFile {
	for _, f := range slices.Backward(c.snapshots) {
		if f.plainSize > 0 {
			return f
		}
	}
	return nil
}

func appendSeal(b []byte, sum uint32) []byte {
	return append(jute.AppendInt64(b, int64(sum)), sealEnd...)
}

// A snapshotStream is the uncompressed content of a snapshot, after its header.
type snapshotStream struct {
	io.Reader
	file  vfs.File
	sum   adler.Sum // of all that was read
	own   bool
	limit int // on the length of one value
}

func (s *Store) openSnapshotStream(snapshot *snapshotFile) (_ *snapshotStream, err error) {
	f, err := s.fs.Open(snapshot.path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	plain, err := decompress(io.NewSectionReader(f, 0, size), snapshot.compression)
	if err != nil {
		return nil, err
	}
	if snapshot.compression != "" {
		size *= maxExpansion
	}
	stream := &snapshotStream{file: f, sum: adler.Empty}
	stream.Reader = io.TeeReader(plain, &stream.sum)
	stream.limit = int(min(size, int64(max(s.opts.MaxRecordBytes, minValueLimit))))
	header := make([]byte, fileHeaderSize)
	if _, err := io.ReadFull(stream, header); err != nil {
		return nil, err
	}
	var valid bool
	if valid, stream.own = decodeFileHeader(header, snapshotMagic); !valid {
		return nil, errors.New("the file does not start with a snapshot's header")
	}
	return stream, nil
}

// checkSeal verifies a seal, given it and all that has been read past it. The
// running sum is ahead of the seal by those bytes, so the seal is right if
// carrying it on over them gives the running sum.
func (s *snapshotStream) checkSeal(seal, readAhead []byte) error {
	want := binary.BigEndian.Uint64(seal)
	if want > math.MaxUint32 || string(seal[8:]) != sealEnd {
		return errBadSeal
	}
	if adler.Sum(want).Add(seal).Add(readAhead) != s.sum {
		return errBadSeal
	}
	return nil
}

// readSeal consumes and verifies a seal, of which begun was already consumed.
func (s *snapshotStream) readSeal(d *jute.Decoder, begun []byte) error {
	seal := slices.Concat(begun, d.Take(sealSize-len(begun)))
	if d.Err() != nil {
		return d.Err()
	}
	return s.checkSeal(seal, d.Rest())
}

// readTrailer verifies all that follows the state. It returns the digest, and
// the zxid at which that holds, which is zero if there is nothing to check.
func (s *snapshotStream) readTrailer(d *jute.Decoder) (zxid protocol.Zxid, digest uint64, err error) {
	err = s.readSeal(d, nil)
	for err == nil && !d.AtEOF() {
		// The parts have no tags. After its zxid, the digest part has a
		// version where the other has the zeros that start its seal.
		var sealBegun []byte
		switch at, version := protocol.Zxid(d.Int64()), d.Int32(); {
		case version == 0:
			sealBegun = jute.AppendInt32(nil, version)
		case version < digestVersion:
			d.Buffer()
		case version == digestVersion:
			zxid, digest = at, uint64(d.Int64())
		default:
			d.Int64()
		}
		err = s.readSeal(d, sealBegun)
	}
	return zxid, digest, err
}

// verifySnapshot checks a snapshot's last seal without decoding the state.
func (s *Store) verifySnapshot(snapshot *snapshotFile) error {
	stream, err := s.openSnapshotStream(snapshot)
	if err != nil {
		return err
	}
	defer stream.file.Close()
	var end sealCatcher
	size, err := io.Copy(&end, stream)
	if err != nil {
		return err
	}
	if err := stream.checkSeal(end[:], nil); err != nil {
		return err
	}
	snapshot.plainSize = fileHeaderSize + size
	return nil
}

// A sealCatcher keeps the last bytes written to it.
type sealCatcher [sealSize]byte

func (c *sealCatcher) Write(p []byte) (int, error) {
	n := min(len(p), sealSize)
	copy(c[copy(c[:], c[n:]):], p[len(p)-n:])
	return len(p), nil
}
