package storage

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	epoch1 = protocol.Zxid(1 << 32)
	epoch2 = protocol.Zxid(2 << 32)
	epoch3 = protocol.Zxid(3 << 32)
)

// A point is a state: a hash of every transaction up to a zxid.
type point struct {
	zxid protocol.Zxid
	hash uint32
}

func (p point) after(txn []byte) point {
	return point{zxidOf(txn), crc32.Update(p.hash, crc32.IEEETable, txn)}
}

// encode returns p in place of a snapshot's sessions, ACLs and nodes.
func (p point) encode(padding int) []byte {
	return jute.AppendString(jute.AppendInt32(nil, int32(p.hash)), strings.Repeat("tree", padding/4))
}

type hashState struct {
	point
	fuzzyUntil protocol.Zxid
	digest     uint64
}

func (h *hashState) Reset() { *h = hashState{} }

func (h *hashState) Load(d *jute.Decoder, zxid protocol.Zxid) error {
	*h = hashState{point: point{zxid, uint32(d.Int32())}}
	d.Buffer()
	return d.Err()
}

func (h *hashState) FuzzyUntil(zxid protocol.Zxid, digest uint64) error {
	h.fuzzyUntil, h.digest = zxid, digest
	return nil
}

func (h *hashState) Replay(_ protocol.Zxid, txn []byte) error {
	h.point = h.after(txn)
	return nil
}

func makeTxn(zxid protocol.Zxid, size int) []byte {
	header := protocol.TxnHeader{Session: 7, Zxid: zxid, TimeMs: 1, Type: protocol.OpSetData}
	return append(header.Append(nil), bytes.Repeat([]byte{byte(zxid) | 0x80}, size-protocol.TxnHeaderSize)...)
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeSnapshot(s *Store, p point, padding int, finish func(*SnapshotWriter) error) error {
	w, err := s.CreateSnapshot(p.zxid, uint64(p.hash))
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(p.encode(padding)); err != nil {
		return err
	}
	return finish(w)
}

// A fixture drives a store, and fails the test on any error.
type fixture struct {
	testing.TB
	*Store
	opts  Options
	state hashState
}

func memOptions() Options { return Options{FS: vfs.NewMem(), DataDir: "data"} }

// newFixture opens a store without recovering it.
func newFixture(t testing.TB, opts Options) *fixture {
	f := &fixture{TB: t, opts: opts, Store: must(Open(opts))(t)}
	t.Cleanup(func() { f.Close() })
	return f
}

// started returns a store with its first snapshot.
func started(t testing.TB, opts Options) *fixture {
	f := newFixture(t, opts)
	if !must(f.Recover(&f.state))(t).HasSnapshot {
		f.snapshot()
	}
	return f
}

// write makes the records from first to last durable.
func (f *fixture) write(first, last protocol.Zxid, size int) {
	f.Helper()
	for zxid := first; zxid <= last; zxid++ {
		txn := makeTxn(zxid, size)
		f.Append(zxid, txn)
		f.state.point = f.state.after(txn)
	}
	if durable := must(f.Sync())(f); durable != last {
		f.Fatalf("durable up to %v, want %v", durable, last)
	}
}

func (f *fixture) snapshot() {
	f.Helper()
	f.Roll()
	check(f, writeSnapshot(f.Store, f.state.point, 100, (*SnapshotWriter).Publish))
}

func (f *fixture) restart() (Recovered, error) {
	f.Helper()
	if mem, ok := f.opts.FS.(*vfs.Mem); ok {
		_, _ = f.Sync() // it may be closed, or have failed
		mem.Kill()
	} else {
		check(f, f.Close())
	}
	f.Store, f.state = must(Open(f.opts))(f), hashState{}
	return f.Recover(&f.state)
}

func (f *fixture) restartsAt(want point) Recovered {
	f.Helper()
	got := must(f.restart())(f)
	if f.state.point != want || got.Last != want.zxid || f.Durable() != want.zxid {
		f.Fatalf("recovered %+v with state %v, want %v", got, f.state.point, want)
	}
	return got
}

// refuses checks that a restart fails, says all of words and changes no file.
func (f *fixture) refuses(words ...string) {
	f.Helper()
	before := f.contents()
	_, err := f.restart()
	if err == nil {
		f.Fatalf("started at %v", f.state.zxid)
	}
	for _, word := range append(words, "offset", "backup") {
		if !strings.Contains(err.Error(), word) {
			f.Fatalf("error %q lacks %q", err, word)
		}
	}
	if !maps.Equal(before, f.contents()) {
		f.Fatal("a refused start changed files")
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.snapDir, name) }
func (f *fixture) read(name string) []byte { return must(vfs.ReadFile(f.fs, f.path(name)))(f) }
func (f *fixture) remove(name string)      { check(f, f.fs.Remove(f.path(name))) }

func (f *fixture) put(name string, data []byte) { check(f, vfs.WriteAtomic(f.fs, f.path(name), data)) }

func (f *fixture) flip(name string, offset int, bits byte) {
	data := f.read(name)
	data[offset] ^= bits
	f.put(name, data)
}

func (f *fixture) contents() map[string]string {
	files := map[string]string{}
	for _, e := range must(f.fs.List(f.snapDir))(f) {
		files[e.Name] = string(f.read(e.Name))
	}
	return files
}

func (f *fixture) hasFiles(want string) {
	f.Helper()
	var names []string
	for _, e := range must(f.fs.List(f.snapDir))(f) {
		if e.Name != lockName && e.Name != ownPrefix+reachName {
			names = append(names, e.Name)
		}
	}
	if got := strings.Join(names, " "); got != want {
		f.Fatalf("files\n got %s\nwant %s", got, want)
	}
}

// apacheLog lays out a log as Apache does, without the code under test.
func apacheLog(zxids ...protocol.Zxid) []byte {
	b := []byte("ZKLG\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00")
	for _, zxid := range zxids {
		txn := makeTxn(zxid, 50)
		b = binary.BigEndian.AppendUint64(b, uint64(adler32.Checksum(txn)))
		b = append(append(binary.BigEndian.AppendUint32(b, uint32(len(txn))), txn...), 'B')
	}
	return append(b, make([]byte, 2000)...)
}

// apacheSnapshot does the same for a snapshot, sealing each of its trailing parts.
func apacheSnapshot(p point, parts ...[]byte) []byte {
	b := []byte("ZKSN\x00\x00\x00\x02\xff\xff\xff\xff\xff\xff\xff\xff")
	for _, part := range append([][]byte{p.encode(100)}, parts...) {
		b = append(b, part...)
		b = append(binary.BigEndian.AppendUint64(b, uint64(adler32.Checksum(b))), 0, 0, 0, 1, '/')
	}
	return b
}

// replayed returns p after the records that apacheLog makes for zxids.
func replayed(p point, zxids ...protocol.Zxid) point {
	for _, zxid := range zxids {
		p = p.after(makeTxn(zxid, 50))
	}
	return p
}
