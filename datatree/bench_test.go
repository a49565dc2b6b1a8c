package datatree_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A writer prepares a batch of requests and then applies it, reusing its memory.
type writer struct {
	l     *leader
	txns  []byte
	ends  []int
	paths [][]byte
}

func (w *writer) write(batch []datatree.Request) {
	const run = 16
	w.txns, w.ends = w.txns[:0], append(w.ends[:0], 0)
	for i := range batch {
		if i%run == 0 {
			w.paths = w.paths[:0]
			for _, r := range batch[i:min(i+run, len(batch))] {
				w.paths = protocol.AppendRequestPaths(w.paths, r.Type, r.Body)
			}
			w.l.Prefetch(w.paths, false)
		}
		w.l.zxid++
		batch[i].Zxid = w.l.zxid
		w.txns = w.l.pending.Prepare(w.txns, &batch[i])
		w.ends = append(w.ends, len(w.txns))
	}
	txn := func(i int) []byte { return w.txns[w.ends[i]:w.ends[i+1]] }
	for i := range batch {
		if i%run == 0 {
			w.paths = w.paths[:0]
			for k := i; k < min(i+run, len(batch)); k++ {
				w.paths = protocol.AppendTxnPaths(w.paths, txn(k))
			}
			w.l.Prefetch(w.paths, true)
		}
		applied, err := w.l.Apply(txn(i), nil)
		if err != nil || applied.Code != protocol.OK || applied.Diverged {
			w.l.t.Fatalf("%+v, %v", applied, err)
		}
	}
	w.l.pending.Applied(w.l.zxid)
}

func benchPath(i int) string { return fmt.Sprintf("/bench/%024d", i) }

func populated(b *testing.B, count, size int) *leader {
	w := writer{l: newLeader(b, datatree.Options{})}
	w.l.must(create("/bench", "", 0))
	data := strings.Repeat("x", size)
	for i := range count {
		w.write([]datatree.Request{single(create(benchPath(i), data, 0))})
	}
	return w.l
}

func BenchmarkRead(b *testing.B) {
	l := populated(b, 20000, 256)
	var paths [][]byte
	for _, i := range rand.Perm(20000) {
		paths = append(paths, []byte(benchPath(i)))
	}
	for _, batch := range []int{1, 32} {
		b.Run(fmt.Sprint("batchOf", batch), func(b *testing.B) {
			var out []byte
			for i := 0; b.Loop(); i = (i + 1) % len(paths) {
				if i&(batch-1) == 0 {
					l.Prefetch(paths[i:i+batch], true)
				}
				node, _ := l.Find(paths[i])
				stat := node.Stat()
				out = stat.Append(jute.AppendBuffer(out[:0], node.Data()))
			}
		})
	}
}

func BenchmarkList1000(b *testing.B) {
	node := populated(b, 1000, 256).node("/bench")
	var out []byte
	for b.Loop() {
		out = node.AppendChildren(out[:0])
	}
}

func BenchmarkWrite(b *testing.B) {
	const batchSize = 256
	data := strings.Repeat("y", 256)
	randomSet := func() protocol.Op { return set(benchPath(rand.IntN(20000)), data) }
	for _, c := range []struct {
		name string
		next func(i int) datatree.Request
	}{
		{"setData", func(int) datatree.Request { return single(randomSet()) }},
		{"createOrDelete", func(i int) datatree.Request {
			path := benchPath(1e6 + i%(batchSize/2))
			if i%batchSize < batchSize/2 {
				return single(create(path, data, protocol.Ephemeral))
			}
			return single(remove(path))
		}},
		{"multiOf10", func(int) datatree.Request {
			var ops []protocol.Op
			for range 10 {
				ops = append(ops, randomSet())
			}
			return multi(ops...)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := writer{l: populated(b, 20000, 256)}
			requests := make([]datatree.Request, 32*batchSize)
			for i := range requests {
				requests[i] = c.next(i)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%batchSize == 0 {
					w.write(requests[i%len(requests):][:batchSize])
				}
			}
		})
	}
}

func BenchmarkCloseSessionOf200000(b *testing.B) {
	w := writer{l: populated(b, 0, 0)}
	for b.Loop() {
		b.StopTimer()
		for i := range 200_000 {
			w.write([]datatree.Request{single(create(benchPath(i), "", protocol.Ephemeral))})
		}
		b.StartTimer()
		w.write([]datatree.Request{request(protocol.OpCloseSession, nil)})
	}
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		datatree.New(datatree.Options{}).Close()
	}
}

func BenchmarkLoadMillion(b *testing.B) {
	snapshot := snapshotOf(populated(b, 1e6, 100).Tree)
	for b.Loop() {
		tree, err := datatree.Load(jute.NewStreamDecoder(bytes.NewReader(snapshot), 1<<20), 0, datatree.Options{})
		if err != nil {
			b.Fatal(err)
		}
		tree.Close()
	}
}
