package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/history"
	"github.com/gozk/gozk/compat-tests/faults/nemesis"
	"github.com/gozk/gozk/compat-tests/faults/workload"
	"github.com/gozk/gozk/compat-tests/launch"
)

// calmTime lets the clients come back between two faults.
const calmTime = 400 * time.Millisecond

// A round is one history on one ensemble. All its choices follow from the seed
// and its number.
type round struct {
	options options
	number  int
	length  time.Duration
	random  *rand.Rand
	config  cluster.Config
	out     io.Writer
	totals  *totals

	dir      string
	cluster  *cluster.Cluster
	load     *workload.Load
	recorder *history.Recorder
	reigns   reigns
	timeline []string
	trees    []history.Tree
}

func newRound(o options, number int, length time.Duration, programs map[cluster.Kind]*launch.Program) *round {
	r := &round{options: o, number: number, length: length, random: rand.New(rand.NewPCG(o.seed, uint64(number)))}
	turn, lap := number%len(o.ensembles), number/len(o.ensembles)
	// Each ensemble allows reconfig on every other lap.
	r.config = cluster.Config{Kinds: ensembles()[o.ensembles[turn]], Programs: programs, Reconfig: (turn+lap)%2 == 1}
	kinds := r.config.Kinds
	if r.config.Reconfig && !r.config.Has(cluster.Apache) { // so that partitions still work
		copy(kinds, slices.Repeat([]cluster.Kind{cluster.Rigged}, len(kinds)))
	}
	r.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	return r
}

func (r *round) String() string {
	return fmt.Sprintf("servers %v, reconfig %v", r.config.Kinds, r.config.Reconfig)
}

func (r *round) run(ctx context.Context) (err error) {
	if r.dir, err = os.MkdirTemp(r.options.dir, fmt.Sprintf("gozk-faults-%d-%d-", r.options.seed, r.number)); err != nil {
		return err
	}
	if r.cluster, err = cluster.New(r.dir, r.config); err != nil {
		return err
	}
	r.recorder = history.NewRecorder()
	r.load = workload.New(ctx, workload.Options{
		Servers: r.cluster.ClientAddrs, Only: r.options.workloads, Rate: r.options.rate, Seed: r.random.Uint64(), Recorder: r.recorder,
	})
	if err = r.begin(ctx); err == nil {
		err = r.torment(ctx)
	}
	if err == nil {
		err = r.finish(ctx)
	}
	r.cluster.Close()
	r.load.Close()

	ops := r.recorder.Ops()
	if r.config.Has(cluster.Apache) {
		r.reigns.markStaleReads(ops)
	}
	r.totals.addOps(ops)
	if err == nil {
		err = r.judge(ops)
	}
	if err = errors.Join(err, r.cluster.CheckLogs()); err != nil && ctx.Err() == nil {
		return errors.Join(err, r.keepEvidence(ops, err))
	}
	if err == nil {
		r.note("checked %d operations, and %d znodes on each server", len(ops), len(r.trees[0]))
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

func (r *round) begin(ctx context.Context) error {
	if err := r.heal(ctx); err != nil {
		return err
	}
	if err := r.cluster.Eventually(ctx, "the workloads were not set up", r.load.Prepare); err != nil {
		return err
	}
	r.load.Start()
	return r.awaitProgress(ctx)
}

func (r *round) torment(ctx context.Context) error {
	n := nemesis.Nemesis{
		Cluster: r.cluster, Random: r.random, Only: r.options.faults, Rush: r.load.Rush,
		Note: func(name, detail string) {
			r.totals.faults[name]++
			r.note("%s: %s", name, detail)
		},
	}
	for end := time.Now().Add(r.length); time.Now().Before(end); {
		if err := n.Strike(ctx); err != nil {
			return err
		}
		if err := r.heal(ctx); err != nil {
			return err
		}
		time.Sleep(calmTime)
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
	return r.awaitProgress(ctx)
}

func (r *round) heal(ctx context.Context) error {
	start := time.Now()
	if err := r.cluster.Heal(); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	reign := r.reigns[len(r.reigns)-1]
	r.note("  all serve %v after healing; %v leads epoch %d", time.Since(start).Round(time.Millisecond), reign.Leader, reign.Epoch)
	return nil
}

func (r *round) settle(ctx context.Context) error {
	start := r.recorder.Now()
	reign, err := r.cluster.Settle(ctx)
	if err == nil {
		r.reigns.observe(reign, start, r.recorder.Now())
	}
	return err
}

func (r *round) awaitProgress(ctx context.Context) error {
	return r.cluster.Eventually(ctx, "the clients made no progress", r.load.Progress())
}

// finish stops the clients and reads each server's tree.
func (r *round) finish(ctx context.Context) error {
	if err := r.cluster.Eventually(ctx, "the sessions did not end", r.load.Stop); err != nil {
		return err
	}
	for _, s := range r.cluster.Servers {
		var tree history.Tree
		if err := r.cluster.Eventually(ctx, fmt.Sprint("no tree was read from ", s), func() (err error) {
			tree, err = r.load.Tree(s.Addr)
			return err
		}); err != nil {
			return err
		}
		r.trees = append(r.trees, tree)
	}
	return r.cluster.CheckAlive()
}

func (r *round) judge(ops []history.Op) error {
	errs := []error{r.load.Check(ops, r.trees[0])}
	for i, tree := range r.trees {
		if err := check.SameTree(r.trees[0], tree); err != nil {
			errs = append(errs, fmt.Errorf("servers 1 and %d differ: %w", i+1, err))
		}
	}
	return errors.Join(errs...)
}
