package storage

import (
	"errors"
	"testing"
)

// recoverFuzzed checks that files are either refused as damaged, or give a
// history that can be extended and recovered again.
func recoverFuzzed(f *fixture) {
	got, err := f.restart()
	if err != nil {
		if !errors.As(err, new(*DamageError)) {
			f.Fatal(err)
		}
		return
	}
	if !got.HasSnapshot {
		f.snapshot()
	}
	if got.Last < epoch3<<20 {
		f.write(got.Last+1, got.Last+1, 50)
	}
	f.restartsAt(f.state.point)
}

func FuzzLog(f *testing.F) {
	log := apacheLog(1, 2, 2, epoch1+1)[:fileHeaderSize+4*smallRecord+9]
	f.Add(log)
	f.Add(log[:100])
	f.Add(log[:9])
	f.Fuzz(func(t *testing.T, data []byte) {
		f := newFixture(t, memOptions())
		f.put("snapshot.0", apacheSnapshot(point{}))
		f.put("log.1", data)
		recoverFuzzed(f)
	})
}

func FuzzSnapshot(f *testing.F) {
	for i, compression := range compressions() {
		opts := memOptions()
		opts.Compression = compression
		f.Add(started(f, opts).read(fileName(snapshotPrefix, 0, compression)), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, compression uint8) {
		f := newFixture(t, memOptions())
		f.put(fileName(snapshotPrefix, 5, compressions()[int(compression)%len(compressions())]), data)
		recoverFuzzed(f)
	})
}
