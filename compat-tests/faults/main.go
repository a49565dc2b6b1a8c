// Command faults runs workloads against real server processes while it kills,
// pauses, partitions and damages them, and then checks the histories.
//
//	go run ./compat-tests/faults --duration 2m --seed 1
//
// A run is a series of rounds, each on a new ensemble. The first that fails ends
// the run, and its history, logs and data are kept. Runs can share a machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/rigged"
)

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(1)
	}
}

// isServer reports whether this process was started as a rigged server, which
// is the harness's own executable run as gozk would be.
func isServer(args []string) bool { return len(args) == 2 && args[0] == "server" }

func dispatch(args []string) error {
	if isServer(args) {
		return rigged.Serve(args[1])
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	return run(ctx, o, os.Stdout)
}

func run(ctx context.Context, o options, out io.Writer) error {
	programs, err := o.programs()
	if err != nil {
		return err
	}
	totals := newTotals()
	defer totals.print(out)
	rounds := max(1, int((o.duration+o.round/2)/o.round))
	for i := range rounds {
		r := newRound(o, o.firstRound+i, o.duration/time.Duration(rounds), programs)
		r.out, r.totals = out, totals
		fmt.Fprintf(out, "round %d (%d of %d), seed %d: %v\n", r.number, i+1, rounds, o.seed, r)
		if err := r.run(ctx); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return fmt.Errorf("round %d of seed %d failed: %w\nThe history, logs and data are in %s\nReplay its faults with: %s",
				r.number, o.seed, err, r.dir, o.replay(r))
		}
	}
	return nil
}
