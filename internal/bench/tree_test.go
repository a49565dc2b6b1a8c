package bench_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func removeAndCheck(t *testing.T, tree *bench.Tree) {
	t.Helper()
	if err := tree.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	conn, err := client.Dial(t.Context(), tree.Servers[0], client.NewSession(10*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	reply, err := conn.Do(protocol.Op{Code: protocol.OpGetChildren, Path: []byte("/")})
	d := jute.NewDecoder(reply.Body)
	if names := d.Buffers(); err != nil || len(names) != 1 || !slices.Equal(names[0], []byte("zookeeper")) {
		t.Errorf("the root holds %q (%v)", names, err)
	}
}

func TestEveryWorkloadRunsAndLeavesNothing(t *testing.T) {
	tree := &bench.Tree{Servers: []string{zktest.NewServer(t).Addr}, Znodes: 200, Size: 64, Depth: 3, Listed: 20}
	if err := errors.Join(tree.Create(t.Context()), tree.Overwrite(t.Context())); err != nil {
		t.Fatal(err)
	}
	for _, w := range bench.AllWorkloads() {
		w.Connections, w.InFlight = 2, 5
		result, err := tree.Run(t.Context(), w, 10*time.Millisecond)
		if err != nil || result.Operations < 10 || result.P50 > result.P99 {
			t.Errorf("%v: %+v, %v", w, result, err)
		}
	}
	removeAndCheck(t, tree)
}

func TestInterruptedCreateLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tree := &bench.Tree{Servers: []string{zktest.NewServer(t).Addr}, Znodes: 100_000_000}
	tree.Progress = func(string, float64) { cancel() }
	if err := tree.Create(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Create gave %v", err)
	}
	removeAndCheck(t, tree)
}
