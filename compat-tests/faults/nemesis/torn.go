package nemesis

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
)

const (
	logHeaderSize    = 16
	recordHeaderSize = 12
	endMark          = 0x42
)

// tearNewestLog adds an unfinished record after the last whole one, and changes
// nothing that the server wrote. It leaves a log alone that is torn already.
func tearNewestLog(dir string, random *rand.Rand) (torn bool, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "log.*"))
	if err != nil || len(paths) == 0 {
		return false, err
	}
	path := slices.MaxFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	log, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	end := endOfRecords(log)
	if len(log) < end || len(bytes.TrimRight(log[end:], "\x00")) > 0 {
		return false, nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false, err
	}
	_, err = f.WriteAt(tornRecord(end, random), int64(end))
	return true, errors.Join(err, f.Close())
}

func endOfRecords(log []byte) int {
	end := logHeaderSize
	for end+recordHeaderSize < len(log) {
		next := end + recordHeaderSize + int(binary.BigEndian.Uint32(log[end+8:])) + 1
		if next > len(log) || log[next-1] != endMark {
			break
		}
		end = next
	}
	return end
}

// tornRecord returns a record for an offset, cut short or with a sector missing.
func tornRecord(offset int, random *rand.Rand) []byte {
	txn := make([]byte, (3+random.IntN(4))*vfs.SectorSize)
	for i := range txn {
		txn[i] = byte(1 + random.IntN(255))
	}
	record := append(jute.AppendString(jute.AppendInt64(nil, int64(adler32.Checksum(txn))), txn), endMark)
	if random.IntN(2) == 0 {
		return record[:recordHeaderSize+random.IntN(len(txn))]
	}
	hole := 2*vfs.SectorSize - offset%vfs.SectorSize
	clear(record[hole : hole+vfs.SectorSize])
	return record
}
