package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/zktest"
)

// BenchmarkWorkloads runs the usual workloads with the servers in this process,
// so that one CPU profile covers them.
func BenchmarkWorkloads(b *testing.B) {
	for _, servers := range []int{1, 3} {
		var addrs []string
		if dir := zktest.WithDir(b.TempDir()); servers == 1 {
			addrs = []string{zktest.NewServer(b, dir).Addr}
		} else {
			addrs = zktest.NewEnsemble(b, servers, dir).Addrs()
		}
		tree := &bench.Tree{Servers: addrs, Znodes: 20_000, Size: 256}
		if err := tree.Create(b.Context()); err != nil {
			b.Fatal(err)
		}
		for _, w := range bench.Workloads() {
			b.Run(fmt.Sprint(servers, "/", w.Name), func(b *testing.B) {
				for b.Loop() {
					result, err := tree.Run(b.Context(), w, time.Second)
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(result.Rate(), "op/s")
				}
			})
		}
	}
}
