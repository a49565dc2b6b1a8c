package datatree_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestSnapshotUnderWritesIsExact(t *testing.T) {
	ballast := strings.Repeat("x", 270<<10) // each ends a piece
	for seed := range 8 {
		w, l := newWorkload(seed, false), newLeader(t, withTTL)
		for i := range 300 {
			if l.submit(w.request()); i%60 == 0 {
				l.must(create(fmt.Sprint("/ballast", i), ballast, 0))
			}
		}
		abandoned := l.StartSnapshot()
		abandoned.Next(nil)
		abandoned.Close()

		want, snapshot := dump(t, l.Tree), l.StartSnapshot()
		var b []byte
		backlog := 0
		for done := false; !done; {
			for range w.IntN(60) {
				l.submit(w.request())
			}
			backlog += snapshot.Backlog()
			b, done = snapshot.Next(b)
			equal(t, "backlog after Next", snapshot.Backlog(), 0)
		}
		equal(t, "some znodes were encoded early", backlog > 0, true)
		loaded := load(t, b, snapshot.Zxid, withTTL)
		equal(t, "digest", loaded.Digest(), snapshot.Digest)
		equal(t, "the loaded tree is the one at the start", dump(t, loaded) == want, true)
	}
}

// The race detector checks that reading calls write nothing shared.
func TestReadersShareTheTree(t *testing.T) {
	w, l := newWorkload(1, false), newLeader(t, withTTL)
	for range 30 {
		want, snapshot := dump(t, l.Tree), l.StartSnapshot()
		var proposed [][]byte
		var seen [2]string
		var group sync.WaitGroup
		group.Go(func() { seen[0] = dump(t, l.Tree) })
		group.Go(func() { seen[1] = dump(t, l.Tree) })
		group.Go(func() { snapshot.Next(nil) })
		for range 20 {
			proposed = append(proposed, l.prepare(w.request()))
		}
		group.Wait()
		equal(t, "what readers saw", seen, [2]string{want, want})
		snapshot.Close()
		for _, txn := range proposed {
			l.apply(txn)
		}
	}
}

func appendSnapshotNode(b []byte, path string, data []byte, aclID int64, s protocol.Stat) []byte {
	b = jute.AppendInt64(jute.AppendBuffer(jute.AppendString(b, path), data), aclID)
	for _, field := range []int64{int64(s.Czxid), int64(s.Mzxid), s.Ctime, s.Mtime} {
		b = jute.AppendInt64(b, field)
	}
	b = jute.AppendInt32(jute.AppendInt32(jute.AppendInt32(b, s.Version), s.Cversion), s.Aversion)
	return jute.AppendInt64(jute.AppendInt64(b, s.EphemeralOwner), int64(s.Pzxid))
}

// splitSnapshot returns the bytes before the znodes, and each znode's bytes.
func splitSnapshot(b []byte) (head []byte, records map[string][]byte) {
	d := jute.NewDecoder(b)
	d.Take(12 * d.Count())
	for range d.Count() {
		d.Int64()
		protocol.TakeACL(&d)
	}
	head, records = b[:d.Offset():d.Offset()], map[string][]byte{}
	for {
		start, path := d.Offset(), d.Text()
		if path == "/" {
			return head, records
		}
		d.Buffer()
		d.Take(68)
		records[path] = b[start:d.Offset()]
	}
}

// fuzzySnapshot walks the tree as Apache ZooKeeper does, calling write between znodes.
func fuzzySnapshot(t *testing.T, l *leader, write func()) []byte {
	b, _ := splitSnapshot(snapshotOf(l.Tree))
	var walk func(path string)
	walk = func(path string) {
		write()
		node, ok := l.Find([]byte(path))
		if !ok {
			return
		}
		_, records := splitSnapshot(snapshotOf(l.Tree))
		b = append(b, records[path]...)
		for _, name := range childrenOf(t, node) {
			walk(path + "/" + name)
		}
	}
	walk("")
	return jute.AppendString(b, "/")
}

func TestReplayRepairsAFuzzySnapshot(t *testing.T) {
	for seed := range 60 {
		w, l := newWorkload(seed, false), newLeader(t, withTTL)
		for range 100 {
			l.submit(w.request())
		}
		var log [][]byte
		zxid := l.zxid
		snapshot := fuzzySnapshot(t, l, func() {
			for range w.IntN(2 + seed) {
				log = append(log, l.prepare(w.request()))
				l.apply(log[len(log)-1])
			}
		})
		tree := load(t, snapshot, zxid, withTTL)
		for _, txn := range log {
			if _, err := tree.Apply(txn, nil); err != nil {
				t.Fatal(err)
			}
		}
		equal(t, fmt.Sprint("seed ", seed), dump(t, tree), dump(t, l.Tree))
	}
}

func snapshotOfPaths(aclID int64, paths ...string) []byte {
	b := make([]byte, 8) // no sessions and no ACLs
	for _, path := range paths {
		b = appendSnapshotNode(b, path, nil, aclID, protocol.Stat{})
	}
	return jute.AppendString(b, "/")
}

func TestMissingACLGrantsNothing(t *testing.T) {
	tree := load(t, snapshotOfPaths(4, "", "/a"), 0, datatree.Options{})
	for _, l := range []*leader{lead(t, tree), lead(t, load(t, snapshotOf(tree), 0, datatree.Options{}))} {
		equal(t, "allowed", l.Allows(l.node("/a").ACL(), protocol.PermAll, []protocol.Identity{local, alice}), false)
		equal(t, "setData", l.submit(single(set("/a", ""))).Code, protocol.ErrNoAuth)
		equal(t, "built-in znodes are added", l.NodeCount(), 6)
	}
}

func TestLoadNamesTheDamage(t *testing.T) {
	whole := snapshotOfPaths(-1, "", "/a")
	for want, snapshot := range map[string][]byte{
		"no root": snapshotOfPaths(-1),
		`"/a/b" in the snapshot comes before its parent`: snapshotOfPaths(-1, "", "/a/b"),
		"appears twice":  snapshotOfPaths(-1, "", "/a", "/a"),
		"invalid path":   snapshotOfPaths(-1, "", "a"),
		"unexpected EOF": whole[:len(whole)-1],
	} {
		d := jute.NewDecoder(snapshot)
		if _, err := datatree.Load(&d, 0, datatree.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	w, l := newWorkload(3, false), newLeader(f, withTTL)
	for range 4 {
		f.Add(append(snapshotOf(l.Tree), "trailer"...))
		for range 20 {
			l.submit(w.request())
		}
	}
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		loading, skipping := jute.NewDecoder(snapshot), jute.NewStreamDecoder(bytes.NewReader(snapshot), len(snapshot))
		skipErr := datatree.SkipSnapshot(skipping)
		tree, err := datatree.Load(&loading, 0, withTTL)
		if err != nil {
			return
		}
		defer tree.Close()
		equal(t, "error from skipping", skipErr, nil)
		equal(t, "bytes skipped", skipping.Offset(), loading.Offset())
		dump(t, tree)
		equal(t, "digest after a reload", load(t, snapshotOf(tree), 0, withTTL).Digest(), tree.Digest())
	})
}
