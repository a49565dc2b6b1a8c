package storage

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/gozk/gozk/internal/storage/adler"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A record is an int64 Adler-32, an int32 length, the transaction and an end mark.
const (
	recordHeaderSize = 12
	recordOverhead   = recordHeaderSize + 1
	endMark          = 0x42
	txnZxidOffset    = 12

	readChunk    = 256 << 10
	bookmarkStep = 256 << 10
)

var errBadRecord = errors.New("bad record")

func appendRecord(b, txn []byte) []byte {
	b = jute.AppendInt64(b, int64(adler.Of(txn)))
	return append(jute.AppendString(b, txn), endMark)
}

// recordSize returns the whole size that a record's header claims.
func recordSize(header []byte) int64 {
	return int64(binary.BigEndian.Uint32(header[8:])) + recordOverhead
}

// parseRecord returns the transaction in the intact record that starts b, or nil.
func parseRecord(b []byte) []byte {
	if len(b) < recordHeaderSize {
		return nil
	}
	size := recordSize(b)
	if size < recordOverhead+protocol.TxnHeaderSize || size > int64(len(b)) || b[size-1] != endMark {
		return nil
	}
	txn := b[recordHeaderSize : size-1 : size-1]
	if binary.BigEndian.Uint64(b) != uint64(adler.Of(txn)) {
		return nil
	}
	return txn
}

func zxidOf(txn []byte) protocol.Zxid {
	return protocol.Zxid(binary.BigEndian.Uint64(txn[txnZxidOffset:]))
}

// A logFile is a log and what is known of it from reading or writing it.
type logFile struct {
	file
	own       bool
	last      protocol.Zxid
	end       int64 // of the last durable record; zero if the file has not been read
	bookmarks []bookmark
}

// A bookmark spares a reader the scan up to offset, where the record zxid ends.
type bookmark struct {
	zxid   protocol.Zxid
	offset int64
}

// extend notes that the log now runs to the record zxid, which ends at end.
func (l *logFile) extend(zxid protocol.Zxid, end int64) {
	if end/bookmarkStep > l.end/bookmarkStep {
		l.bookmarks = append(l.bookmarks, bookmark{zxid, end})
	}
	l.last, l.end = zxid, end
}

// A logScanner reads records from one file.
type logScanner struct {
	file          vfs.File
	offset, limit int64
	ahead         []byte // the bytes from offset on that are in memory
	buf           []byte
}

// next returns a transaction that is valid until the next call. It returns
// io.EOF at the limit, and stays in front of a record that is errBadRecord.
func (s *logScanner) next() ([]byte, error) {
	if s.offset >= s.limit {
		return nil, io.EOF
	}
	if err := s.need(recordHeaderSize); err != nil {
		return nil, err
	}
	size := recordSize(s.ahead)
	if err := s.need(size); err != nil {
		return nil, err
	}
	txn := parseRecord(s.ahead)
	if txn == nil {
		return nil, errBadRecord
	}
	s.offset, s.ahead = s.offset+size, s.ahead[size:]
	return txn, nil
}

// appendUpcoming appends a few of the next transactions that are in memory, unchecked.
func (s *logScanner) appendUpcoming(txns [][]byte) [][]byte {
	const few = 32
	for rest := s.ahead; len(txns) < few && len(rest) >= recordHeaderSize; {
		size := recordSize(rest)
		if size > int64(len(rest)) {
			break
		}
		txns, rest = append(txns, rest[recordHeaderSize:size-1]), rest[size:]
	}
	return txns
}

func (s *logScanner) need(n int64) error {
	if n <= int64(len(s.ahead)) {
		return nil
	}
	left := s.limit - s.offset
	if n > left {
		return errBadRecord
	}
	n = min(max(n, readChunk), left)
	if n > int64(len(s.buf)) {
		s.buf = make([]byte, n)
	}
	held := copy(s.buf, s.ahead)
	s.ahead = nil
	if err := readAt(s.file, s.buf[held:n], s.offset+int64(held)); err != nil {
		return err
	}
	s.ahead = s.buf[:n]
	return nil
}

// readAt fills p. A file that ends too early is never mistaken for io.EOF.
func readAt(f vfs.File, p []byte, offset int64) error {
	n, err := f.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}
