package storage

import (
	"bytes"
	"encoding/binary"

	"github.com/gozk/gozk/internal/storage/adler"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// checksumPadding is the high half of a checksum field, which is always zero.
const checksumPadding = 4

// readTail judges what follows the last intact record of a log, from offset
// to size. It returns nothing for unwritten space, the bytes of a write that a
// crash tore, or an error for anything that a crash cannot explain.
func readTail(f vfs.File, log *logFile, offset, size int64) ([]byte, error) {
	written, err := writtenEnd(f, offset, size)
	if err != nil || written == offset {
		return nil, err
	}
	tail := make([]byte, max(written-offset, recordHeaderSize))
	if err := readAt(f, tail[:written-offset], offset); err != nil {
		return nil, err
	}
	if problem := explainTail(tail, offset, log.last); problem != "" {
		return nil, damage(log.path, offset, "the log is damaged: %s", problem)
	}
	return tail[:written-offset], nil
}

// explainTail returns why tail, which starts with a bad record and is followed
// only by zeros, is not a torn write, or "" if it is one.
func explainTail(tail []byte, offset int64, last protocol.Zxid) string {
	claimed := recordSize(tail)
	switch {
	case !isZero(tail[:checksumPadding]) || tail[8] >= 0x80:
		return "a record's header is invalid"
	case matchesAtSomeLength(tail):
		return "a record's length is wrong"
	case int64(len(tail)) > claimed+maxUnsynced:
		return "a record is unreadable, and much data follows it"
	}
	end := min(claimed, nextIntactRecord(tail, claimed, last))
	if end > int64(len(tail)) || hasUnwrittenSector(tail, offset, max(end, recordHeaderSize)) {
		return ""
	}
	return "a record fails its checksum"
}

// matchesAtSomeLength reports whether the record is intact but for its length.
func matchesAtSomeLength(tail []byte) bool {
	want, sum := binary.BigEndian.Uint64(tail), adler.Empty
	for piece := range bytes.SplitAfterSeq(tail[recordHeaderSize:], []byte{endMark}) {
		body, marked := bytes.CutSuffix(piece, []byte{endMark})
		if sum = sum.Add(body); marked && uint64(sum) == want {
			return true
		}
		sum = sum.Add(piece[len(body):])
	}
	return false
}

// nextIntactRecord returns where in tail[:limit] a later record starts, or limit.
func nextIntactRecord(tail []byte, limit int64, last protocol.Zxid) int64 {
	for i := int64(1); i < min(limit, int64(len(tail)-checksumPadding)); i++ {
		if isZero(tail[i : i+checksumPadding]) {
			if txn := parseRecord(tail[i:]); txn != nil && zxidOf(txn) > last {
				return i
			}
		}
	}
	return limit
}

// hasUnwrittenSector reports whether a sector that tail[:end] touches holds
// nothing of the tail but zeros.
func hasUnwrittenSector(tail []byte, offset, end int64) bool {
	for start := int64(0); start < end; {
		next := start + vfs.SectorSize - (offset+start)%vfs.SectorSize
		if next > checksumPadding && isZero(tail[start:min(next, int64(len(tail)))]) {
			return true
		}
		start = next
	}
	return false
}

// writtenEnd returns the offset from which a file holds only zeros.
func writtenEnd(f vfs.File, start, end int64) (int64, error) {
	buf := make([]byte, min(end-start, readChunk))
	for end > start {
		chunk := buf[:min(end-start, readChunk)]
		end -= int64(len(chunk))
		if err := readAt(f, chunk, end); err != nil {
			return 0, err
		}
		if !isZero(chunk) {
			return end + int64(len(bytes.TrimRight(chunk, "\x00"))), nil
		}
	}
	return start, nil
}

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
