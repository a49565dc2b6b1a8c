package sim_test

import (
	"flag"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gozk/gozk/internal/sim"
)

var (
	seeds  = flag.Uint64("seeds", defaultSeeds, "how many seeds to run")
	first  = flag.Uint64("first", 1, "the first seed")
	replay = flag.Uint64("replay", 0, "run only this seed, with a trace")
)

func TestSeeds(t *testing.T) {
	if *replay != 0 {
		if _, err := sim.Run(*replay, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	const maxFailures = 10
	var next, failures atomic.Uint64
	var mu sync.Mutex
	var workers sync.WaitGroup
	total := sim.Report{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1); i <= *seeds && failures.Load() < maxFailures; i = next.Add(1) {
				seed := *first + i - 1
				report, err := sim.Run(seed, nil)
				if err != nil {
					failures.Add(1)
					t.Errorf("%v\nreplay: go test ./internal/sim -run Seeds -replay %d", err, seed)
				}
				mu.Lock()
				for name, count := range report {
					total[name] += count
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	delete(total, "final digest")
	t.Log(total)
	for _, name := range []string{
		"syncing by DIFF", "syncing by TRUNC", "syncing by SNAP", "history from disk", "sync interrupted",
		"crash inside a disk operation", "lost disk", "reconfig", "snapshot", "session expired", "acknowledged create",
	} {
		if total[name] == 0 && *seeds >= 100 {
			t.Errorf("no seed exercised %q", name)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(20) {
		once, err := sim.Run(seed, nil)
		again, errAgain := sim.Run(seed, nil)
		if err != nil || errAgain != nil || !maps.Equal(once, again) {
			t.Errorf("seed %d gave %v (%v), then %v (%v)", seed, once, err, again, errAgain)
		}
	}
}
