package vfs_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
)

// The appends are as a log's: of any size, some followed by zeros, across
// restarts, and read through the system's cache as soon as they are synced.
func TestSyncedAppends(t *testing.T) {
	path, fs, r := filepath.Join(t.TempDir(), "log"), vfs.OS(), rand.New(rand.NewPCG(1, 1))
	check(t, os.WriteFile(path, nil, 0o600))
	want := make([]byte, 4<<20)
	for i := range want {
		want[i] = byte(1 + r.IntN(255))
	}
	reader, err := fs.Open(path)
	check(t, err)
	defer reader.Close()

	var synced atomic.Int64
	var reading sync.WaitGroup
	defer reading.Wait()
	defer synced.Store(-1)
	reading.Go(func() {
		got := make([]byte, 5000)
		for end := synced.Load(); end >= 0; end = synced.Load() {
			start := max(end-int64(len(got)), 0)
			if n, _ := reader.ReadAt(got, start); !bytes.HasPrefix(got[:n], want[start:end]) {
				t.Errorf("a reader saw wrong bytes before offset %d", end)
				return
			}
		}
	})

	for end, round := 0, 0; round < 20; round++ {
		f, err := fs.Edit(path)
		check(t, err)
		log := vfs.SyncEachAppend(f)
		for range 10 {
			size := []int{1 + r.IntN(100), 1 + r.IntN(20_000), 4096 - end%4096}[r.IntN(3)]
			zeros := make([]byte, r.IntN(2)*r.IntN(20_000))
			var batch []byte
			if r.IntN(4) > 0 {
				batch = log.Buffer(int64(end))
			}
			check(t, log.Append(append(append(batch, want[end:end+size]...), zeros...), int64(end)))
			end += size
			synced.Store(int64(end))
		}
		got, err := vfs.ReadFile(fs, path)
		if check(t, err, log.Close()); !bytes.Equal(bytes.TrimRight(got, "\x00"), want[:end]) {
			t.Fatalf("round %d: the file is not the %d bytes appended, followed by zeros", round, end)
		}
	}
}
