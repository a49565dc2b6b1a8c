package storage

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

const smallRecord = 50 + recordOverhead

// threeLogs holds snapshot.0 and log.1, log.5 and log.9, with four records each.
func threeLogs(t *testing.T) *fixture {
	f := started(t, memOptions())
	for first := protocol.Zxid(1); first < 12; first += 4 {
		f.Roll()
		f.write(first, first+3, 50)
	}
	return f
}

func TestEveryFlippedByteInALogIsRefused(t *testing.T) {
	f := threeLogs(t)
	for _, name := range []string{"log.5", "log.9"} {
		for offset := range fileHeaderSize + 4*smallRecord {
			if offset >= 8 && offset < fileHeaderSize { // The database id is no part of the history.
				continue
			}
			for _, bits := range []byte{0x01, 0x20, 0x80} {
				f.flip(name, offset, bits)
				record := max(0, offset-(offset-fileHeaderSize)%smallRecord)
				if offset < fileHeaderSize {
					record = 0
				}
				f.refuses(fmt.Sprintf("%s, offset %d:", name, record))
				f.flip(name, offset, bits)
			}
		}
	}
}

func TestOverwrittenStretchIsRefused(t *testing.T) {
	const at = fileHeaderSize + 3*(400+recordOverhead)
	for name, test := range map[string]struct {
		records protocol.Zxid
		offset  int
		with    []byte
	}{
		"length and payload":      {9, at + 8, bytes.Repeat([]byte{0x11}, 600)},
		"a few zeros":             {9, at, make([]byte, 100)},
		"zeros far from the tail": {3000, 1024, make([]byte, 4096)},
		"the first sector":        {9, 0, make([]byte, 512)},
	} {
		t.Run(name, func(t *testing.T) {
			f := started(t, memOptions())
			f.write(1, test.records, 400)
			data := f.read("log.1")
			copy(data[test.offset:], test.with)
			f.put("log.1", data)
			f.refuses("log.1")
		})
	}
}

func TestGapsAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(*fixture)
		want string
	}{
		"first log":      {func(f *fixture) { f.remove("log.1") }, "log.5"},
		"middle log":     {func(f *fixture) { f.remove("log.5") }, "log.9"},
		"emptied log":    {func(f *fixture) { f.put("log.5", nil) }, "log.9"},
		"shortened log":  {func(f *fixture) { f.put("log.5", f.read("log.5")[:200]) }, "log.9"},
		"every snapshot": {func(f *fixture) { f.remove("snapshot.0") }, "snapshot.trust.empty"},
	} {
		t.Run(name, func(t *testing.T) {
			f := threeLogs(t)
			test.harm(f)
			f.refuses(test.want)
		})
	}
}

func TestLogMissingBeforeANewEpochIsRefused(t *testing.T) {
	f := threeLogs(t)
	f.restartsAt(f.state.point)
	f.Roll()
	f.write(epoch1+1, epoch1+3, 50)
	f.remove("log.9")
	f.refuses("gap")
}

func TestTornTailIsCutAndKept(t *testing.T) {
	const intact = fileHeaderSize + 3*smallRecord
	want := replayed(point{}, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	for size := intact; size < intact+smallRecord; size++ {
		for _, zeros := range []int{0, 3000} {
			f := threeLogs(t)
			torn := f.read("log.9")[:size]
			f.put("log.9", append(bytes.Clone(torn), make([]byte, zeros)...))
			f.restartsAt(want)
			if lost := bytes.TrimRight(torn[intact:], "\x00"); len(lost) > 0 {
				if kept := f.read(fmt.Sprint("gozk.torn.log.9.", intact)); !bytes.Equal(kept, lost) {
					t.Fatalf("kept %x, want %x", kept, lost)
				}
			}
			f.write(12, 12, 33)
			f.restartsAt(f.state.point)
		}
	}
}

func TestEmptyNewestLogAndTemporaryFilesAreRemoved(t *testing.T) {
	for _, content := range [][]byte{nil, []byte("ZKL"), apacheLog()[:12], apacheLog(), make([]byte, 100)} {
		f := threeLogs(t)
		f.put("log.d", content)
		f.put("gozk.tmp.log.e", apacheLog(14))
		f.put("snapshot.d.tmp", nil)
		f.restartsAt(f.state.point)
		f.hasFiles("log.1 log.5 log.9 snapshot.0 snapshot.d.tmp")
	}
}

func TestDamagedSnapshotFallsBack(t *testing.T) {
	for _, compression := range compressions() {
		opts := memOptions()
		opts.Compression = compression
		f := started(t, opts)
		f.write(1, 4, 50)
		f.snapshot()
		f.write(5, 6, 50)
		want, name := f.state.point, fileName(snapshotPrefix, 4, compression)
		good := f.read(name)
		for i := range good {
			flipped := bytes.Clone(good)
			flipped[i] ^= 4
			for _, bad := range [][]byte{flipped, good[:i]} {
				f.put(name, bad)
				// Some bytes, such as the time in a gzip header, carry nothing.
				if f.restartsAt(want).Snapshot == 0 && !bytes.Equal(f.read(damagedPrefix+name), bad) {
					t.Fatalf("%s was not kept", name)
				}
			}
		}
	}
}

func TestFallbackNeedsLogsThatCoverTheDamagedSnapshot(t *testing.T) {
	for name, zxid := range map[string]protocol.Zxid{"beyond the logs": epoch2 + 9, "an epoch's start": epoch2, "jumped over": epoch1 + 7} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, memOptions())
			f.put("snapshot.0", apacheSnapshot(point{}))
			f.put("log.100000001", apacheLog(epoch1+1, epoch1+2, epoch2+1))
			damaged := fileName(snapshotPrefix, zxid, "")
			f.put(damaged, apacheSnapshot(point{zxid, 5})[:60])
			f.refuses(damaged)
		})
	}
}

func TestTrustEmpty(t *testing.T) {
	f := threeLogs(t)
	f.remove("snapshot.0")
	f.opts.TrustEmpty = true
	if f.restartsAt(f.state.point).HasSnapshot {
		t.Fatal("found a snapshot")
	}
	f.remove("log.1")
	f.refuses("gap")
}

func TestFullDisk(t *testing.T) {
	f := threeLogs(t)
	disk := f.fs.(*vfs.Mem)
	disk.SetHook(func(op, _ string) error {
		if op == "write" {
			return syscall.ENOSPC
		}
		return nil
	})
	if err := writeSnapshot(f.Store, f.state.point, 100, (*SnapshotWriter).Publish); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("snapshot: %v", err)
	}
	f.hasFiles("log.1 log.5 log.9 snapshot.0")
	f.Append(13, makeTxn(13, 50))
	for range 2 { // The failure outlasts its cause.
		durable, err := f.Sync()
		if durable != 12 || !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "log.9") {
			t.Fatalf("durable up to %v: %v", durable, err)
		}
		disk.SetHook(nil)
	}
	if f.Close() == nil {
		t.Fatal("Close hid the failure")
	}
	f.restartsAt(f.state.point)
}
