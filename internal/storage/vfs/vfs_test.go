package vfs_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(f vfs.File, data []byte, offset int64) error {
	_, err := f.WriteAt(data, offset)
	return err
}

func TestMemAgreesWithOS(t *testing.T) {
	run := func(fs vfs.FS, dir string) (trace []string) {
		r := rand.New(rand.NewPCG(1, 1))
		check(t, fs.MkdirAll(dir))
		for range 2000 {
			path, other := filepath.Join(dir, fmt.Sprint(r.IntN(3))), filepath.Join(dir, fmt.Sprint(r.IntN(3)))
			var f vfs.File
			var err error
			switch n := r.IntN(12); n {
			case 0:
				err = fs.Remove(path)
			case 1:
				err = fs.Rename(path, other)
			case 2, 3:
				f, err = fs.Create(path)
			default:
				f, err = fs.Edit(path)
			}
			if f != nil {
				check(t, write(f, append(bytes.Repeat([]byte{byte(r.IntN(3))}, 1+r.IntN(40)), make([]byte, r.IntN(9))...), r.Int64N(99)))
				if r.IntN(4) == 0 {
					check(t, f.Truncate(r.Int64N(150)))
				}
				check(t, f.Close())
			}
			data, readErr := vfs.ReadFile(fs, path)
			entries, listErr := fs.List(dir)
			trace = append(trace, fmt.Sprint(errors.Is(err, os.ErrNotExist), errors.Is(readErr, os.ErrNotExist), hex.EncodeToString(data), entries, listErr))
		}
		return trace
	}
	mem, real := run(vfs.NewMem(), "a/b"), run(vfs.OS(), filepath.Join(t.TempDir(), "a", "b"))
	for i := range mem {
		if mem[i] != real[i] {
			t.Fatalf("step %d\nmem %s\n os %s", i, mem[i], real[i])
		}
	}
}

// outcomes returns every distinct result of a power loss after prepare.
func outcomes(t *testing.T, prepare func(*vfs.Mem), describe func(*vfs.Mem) string) []string {
	seen := map[string]bool{}
	for seed := range uint64(300) {
		m := vfs.NewMem()
		check(t, m.MkdirAll("d"))
		prepare(m)
		m.Kill() // It must not make anything durable.
		m.PowerLoss(rand.New(rand.NewPCG(seed, 0)))
		seen[describe(m)] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestPowerLossMixesUnsyncedSectors(t *testing.T) {
	got := outcomes(t, func(m *vfs.Mem) {
		check(t, vfs.WriteAtomic(m, "d/f", bytes.Repeat([]byte("a"), 3*vfs.SectorSize)))
		f, err := m.Edit("d/f")
		check(t, err, write(f, bytes.Repeat([]byte("b"), 2*vfs.SectorSize), vfs.SectorSize))
		check(t, write(f, bytes.Repeat([]byte("c"), vfs.SectorSize), vfs.SectorSize))
	}, func(m *vfs.Mem) (sectors string) {
		data, err := vfs.ReadFile(m, "d/f")
		check(t, err)
		for sector := range slices.Chunk(data, vfs.SectorSize) {
			sectors += string(slices.Compact(sector))
		}
		return sectors
	})
	if want := []string{"aaa", "aab", "aba", "abb", "aca", "acb"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestPowerLossMixesUnsyncedNames(t *testing.T) {
	got := outcomes(t, func(m *vfs.Mem) {
		check(t, vfs.WriteAtomic(m, "d/a", nil), vfs.WriteAtomic(m, "d/b", nil), m.Rename("d/a", "d/c"), m.Remove("d/b"))
	}, func(m *vfs.Mem) (names string) {
		entries, err := m.List("d")
		check(t, err)
		for _, e := range entries {
			names += e.Name
		}
		return names
	})
	if want := []string{"a", "ab", "bc", "c"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestKillEndsHandlesAndLocks(t *testing.T) {
	m := vfs.NewMem()
	check(t, m.MkdirAll("d"))
	f, err := m.Create("d/f")
	dead, lockErr := m.Lock("d/lock")
	check(t, err, lockErr, write(f, []byte("unsynced"), 0))
	m.Kill()
	if data, _ := vfs.ReadFile(m, "d/f"); string(data) != "unsynced" || !errors.Is(f.Sync(), os.ErrClosed) {
		t.Fatalf("read %q, and Sync gave %v", data, f.Sync())
	}
	_, err = m.Lock("d/lock")
	check(t, err, dead.Close())
	if _, err := m.Lock("d/lock"); !errors.Is(err, vfs.ErrLocked) {
		t.Fatalf("a dead lock released a live one: %v", err)
	}
}
