package storage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestRealFiles(t *testing.T) {
	opts := Options{FS: vfs.OS(), DataDir: filepath.Join(t.TempDir(), "new", "data")}
	f := started(t, opts)
	if _, err := Open(opts); !errors.Is(err, vfs.ErrLocked) || !strings.Contains(err.Error(), opts.DataDir) {
		t.Fatalf("a second Open: %v", err)
	}
	f.write(1, 9, 300)
	f.snapshot()
	f.write(10, 12, 300)
	check(t, f.WriteState("key", []byte("secret")))
	f.restartsAt(f.state.point)
	f.hasFiles("gozk.key log.1 log.a snapshot.0 snapshot.9")
	if records, size := f.SinceSnapshot(); records != 3 || size != 3*313 {
		t.Errorf("%d records and %d bytes since the snapshot", records, size)
	}
	if snap, logs := f.Sizes(); snap != 2*f.SnapshotBytes() || logs != int64(len(f.read("log.1"))+len(f.read("log.a"))) {
		t.Errorf("sizes %d and %d", snap, logs)
	}
	if key, none := must(f.ReadState("key"))(t), must(f.ReadState("other"))(t); string(key) != "secret" || none != nil {
		t.Errorf("state %q and %q", key, none)
	}
	for _, name := range []string{".", "gozk.key", "log.1", "snapshot.9"} {
		if mode := must(os.Stat(f.path(name)))(t).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

// A real file lends the buffer that batches are built in.
func TestRealFilesKeepBatchesOfEverySize(t *testing.T) {
	for _, noSync := range []bool{false, true} {
		f := started(t, Options{DataDir: t.TempDir(), NoSync: noSync})
		random, last := rand.New(rand.NewPCG(1, 1)), protocol.Zxid(0)
		for round := range 80 {
			count, size := 1+random.IntN(4), protocol.TxnHeaderSize+random.IntN(1<<random.IntN(18))
			if round%20 == 10 {
				count, size = 2, maxUnsynced+random.IntN(maxUnsynced/2)
			}
			f.write(last+1, last+protocol.Zxid(count), size)
			if last += protocol.Zxid(count); round%40 == 39 {
				f.restartsAt(f.state.point)
			}
		}
	}
}

func TestLogLayoutIsApaches(t *testing.T) {
	f := started(t, memOptions())
	f.write(1, 3, 50)
	got, want := f.read("log.1"), apacheLog(1, 2, 3)
	clear(got[8:fileHeaderSize])
	if !bytes.Equal(bytes.TrimRight(got, "\x00"), bytes.TrimRight(want, "\x00")) {
		t.Fatalf("log\n got %x\nwant %x", got, want)
	}
}

func TestCompressedSnapshotsAgreeWithOtherCodecs(t *testing.T) {
	const padding = snapshotSlice + 300_000
	written := func(compression string) []byte {
		opts := memOptions()
		opts.Compression = compression
		f := started(t, opts)
		f.write(1, 1, 50)
		check(t, writeSnapshot(f.Store, f.state.point, padding, (*SnapshotWriter).Publish))
		if got := f.restartsAt(f.state.point); got.Snapshot != 1 || f.state.digest != uint64(f.state.hash) || f.SnapshotBytes() < padding {
			t.Fatalf("%s: recovered %+v, %+v", compression, got, f.state)
		}
		return f.read(fileName(snapshotPrefix, 1, compression))
	}
	plain := written("")
	if got := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(written("gz"))))(t)))(t); !bytes.Equal(got, plain) {
		t.Error("gz holds other bytes")
	}
	if got := must(xerial.Decode(written("snappy")))(t); !bytes.Equal(got, plain) {
		t.Error("snappy holds other bytes")
	}
	f := newFixture(t, memOptions())
	f.put("snapshot.1.snappy", xerial.Encode(nil, plain))
	f.restartsAt(replayed(point{}, 1))
}

func TestApachesSnapshotTrailers(t *testing.T) {
	last := jute.AppendInt64(nil, 9)
	digest := jute.AppendInt64(jute.AppendInt32(bytes.Clone(last), 2), 77)
	oldDigest := jute.AppendString(jute.AppendInt32(bytes.Clone(last), 1), "4d")
	for name, test := range map[string]struct {
		parts [][]byte
		want  hashState
	}{
		"none":       {},
		"digest":     {[][]byte{digest}, hashState{fuzzyUntil: 9, digest: 77}},
		"both":       {[][]byte{digest, last}, hashState{fuzzyUntil: 9, digest: 77}},
		"last zxid":  {parts: [][]byte{last}},
		"old digest": {parts: [][]byte{oldDigest}},
	} {
		f := newFixture(t, memOptions())
		test.want.point = point{7, 1}
		f.put("snapshot.7", apacheSnapshot(test.want.point, test.parts...))
		if f.restartsAt(test.want.point); f.state != test.want {
			t.Errorf("%s: got %+v, want %+v", name, f.state, test.want)
		}
	}
}

func TestApachesOddHistories(t *testing.T) {
	f := newFixture(t, memOptions())
	start := point{epoch2 - 3, 9}
	f.put("log.1", apacheLog(1, 2)) // A gap below the snapshot.
	f.put("snapshot.1fffffffd", apacheSnapshot(start))
	// A repeated zxid, a torn tail that Apache left behind, and a count through zero.
	f.put("log.1fffffffd", apacheLog(epoch2-3, epoch2-2, epoch2-2, epoch2-1)[:fileHeaderSize+3*smallRecord+20])
	f.put("log.1ffffffff", apacheLog(epoch2-1, epoch2, epoch2+1, epoch3+1))
	f.restartsAt(replayed(start, epoch2-2, epoch2-1, epoch2, epoch2+1, epoch3+1))
	if _, err := f.OpenLog(2); !errors.Is(err, ErrNoHistory) {
		t.Fatalf("reading across the gap: %v", err)
	}
	f.reads(start.zxid, start.zxid, 5)
}

func TestPurge(t *testing.T) {
	for mode, want := range map[PurgeMode]string{
		PurgeOwn:   "log.1 log.7 snapshot.0 snapshot.6 snapshot.8",
		PurgeAll:   "log.7 snapshot.6 snapshot.8",
		PurgeNever: "log.1 log.3 log.5 log.7 snapshot.0 snapshot.4 snapshot.6 snapshot.8",
	} {
		opts := memOptions()
		opts.Purge, opts.RetainCount = mode, 2
		f := newFixture(t, opts)
		f.put("snapshot.0", apacheSnapshot(point{}))
		f.put("log.1", apacheLog(1, 2))
		f.restartsAt(replayed(point{}, 1, 2))
		for zxid := protocol.Zxid(3); zxid < 8; zxid += 2 {
			f.write(zxid, zxid+1, 50)
			f.snapshot()
			f.restartsAt(f.state.point)
		}
		f.hasFiles(want)
	}
}

func TestTruncate(t *testing.T) {
	f := started(t, memOptions())
	f.write(epoch1+1, epoch1+3, 50)
	f.snapshot()
	f.write(epoch1+4, epoch1+5, 50)
	want := f.state.point
	f.write(epoch2+1, epoch2+3, 50)
	f.snapshot()
	f.write(epoch2+4, epoch2+5, 50)
	f.remove("snapshot.0")
	const files = "log.100000001 log.100000004 log.200000004 snapshot.100000003 snapshot.200000003"
	refused := func(zxid protocol.Zxid) {
		t.Helper()
		if err := f.Truncate(zxid); !errors.Is(err, ErrCannotTruncate) || f.Durable() != epoch2+5 {
			t.Fatalf("truncating to %v: %v", zxid, err)
		}
		f.hasFiles(files)
	}
	for _, zxid := range []protocol.Zxid{epoch1 + 2, epoch1 + 6, epoch2, epoch2 + 6} {
		refused(zxid)
	}
	f.flip("snapshot.100000003", 30, 1)
	refused(want.zxid)
	f.flip("snapshot.100000003", 30, 1)

	overtaken := must(f.CreateSnapshot(epoch2+5, 0))(t)
	reader := must(f.OpenLog(epoch2 + 1))(t)
	defer reader.Close()
	check(t, f.Truncate(want.zxid))
	check(t, overtaken.Publish())
	if _, _, err := reader.Next(); !errors.Is(err, errRewritten) {
		t.Fatalf("reading dropped records: %v", err)
	}
	f.hasFiles("log.100000001 log.100000004 snapshot.100000003")
	if must(f.Recover(&f.state))(t); f.state.point != want {
		t.Fatalf("state %v, want %v", f.state.point, want)
	}
	f.write(epoch3+1, epoch3+2, 50)
	f.restartsAt(f.state.point)
}

func TestInstallHidesTheOldHistory(t *testing.T) {
	f := newFixture(t, memOptions())
	f.put("snapshot.0", apacheSnapshot(point{}))
	f.put("log.1", apacheLog(1, 2))
	f.restartsAt(replayed(point{}, 1, 2))
	f.write(3, 8, 50)
	f.snapshot()
	f.state.point = point{5, 99}
	check(t, writeSnapshot(f.Store, f.state.point, 100, (*SnapshotWriter).Install))
	f.hasFiles("gozk.replaced.log.1 gozk.replaced.snapshot.0 snapshot.5")
	if _, err := f.OpenLog(4); !errors.Is(err, ErrNoHistory) {
		t.Fatalf("reading the old history: %v", err)
	}
	f.write(6, 7, 60)
	f.reads(5, 5, 2)
	f.restartsAt(f.state.point)
}

func TestSyncRefusesWhatRecoveryWould(t *testing.T) {
	for zxid, txn := range map[protocol.Zxid][]byte{14: makeTxn(14, 50), 12: makeTxn(12, 50), 13: []byte("short")} {
		f := threeLogs(t)
		f.Append(zxid, txn)
		if durable, err := f.Sync(); err == nil || durable != 12 {
			t.Errorf("appending %v: durable up to %v, %v", zxid, durable, err)
		}
	}
}

func TestSyncsPerBatch(t *testing.T) {
	syncs, opts := 0, memOptions()
	f := started(t, opts)
	opts.FS.(*vfs.Mem).SetHook(func(op, path string) error {
		if op == "sync" && strings.Contains(path, logPrefix) {
			syncs++
		}
		return nil
	})
	for _, test := range []struct{ records, size, want int }{
		{1, 50, 1}, {900, 330, 1}, {3, maxUnsynced * 2 / 3, 3}, {1, maxUnsynced * 5 / 2, 3},
	} {
		syncs = 0
		if f.write(f.Durable()+1, f.Durable()+protocol.Zxid(test.records), test.size); syncs != test.want {
			t.Errorf("%+v: %d syncs", test, syncs)
		}
	}
}

func TestPublishWaitsForTheLog(t *testing.T) {
	f := started(t, memOptions())
	f.Append(1, makeTxn(1, 50))
	if check(t, writeSnapshot(f.Store, point{zxid: 1}, 0, (*SnapshotWriter).Publish)); f.Durable() != 1 {
		t.Error("the snapshot is ahead of the durable log")
	}
	if writeSnapshot(f.Store, point{zxid: 2}, 0, (*SnapshotWriter).Publish) == nil {
		t.Error("published a snapshot of records that were never appended")
	}
	f.hasFiles("log.1 snapshot.0 snapshot.1")
}

func TestLogsInTheWrongDirectoryAreRefused(t *testing.T) {
	f := threeLogs(t)
	f.opts.LogDir = "elsewhere"
	if _, err := f.restart(); err == nil || !strings.Contains(err.Error(), "dataLogDir") {
		t.Fatal(err)
	}
}

func TestEpochs(t *testing.T) {
	f := started(t, memOptions())
	expect := func(wantAccepted, wantCurrent int64) {
		t.Helper()
		if accepted, current, err := f.Epochs(); err != nil || accepted != wantAccepted || current != wantCurrent {
			t.Fatalf("epochs %d and %d, %v", accepted, current, err)
		}
	}
	f.write(epoch2+1, epoch2+1, 50)
	expect(2, 2)
	f.hasFiles("log.200000001 snapshot.0")
	check(t, errors.Join(f.SetAcceptedEpoch(2), f.SetCurrentEpoch(2)))
	f.write(epoch3+1, epoch3+1, 50)
	expect(3, 2)
	for _, epoch := range []int64{9, 10, 11} {
		check(t, f.SetAcceptedEpoch(epoch))
		f.fs.(*vfs.Mem).PowerLoss(rand.New(rand.NewPCG(uint64(epoch), 0)))
		expect(epoch, 2)
	}
	if got := f.read("acceptedEpoch"); string(got) != "11" {
		t.Fatalf("the file holds %q", got)
	}
	for _, text := range []string{"", "-1", "12"} {
		f.put("currentEpoch", []byte(text))
		if _, _, err := f.Epochs(); err == nil {
			t.Errorf("accepted a current epoch of %q", text)
		}
	}
}
