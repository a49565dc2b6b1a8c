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

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gozk/gozk/internal/bench"
)

type benchOptions struct {
	tree                        bench.Tree
	connections, inFlight, rate int
	duration                    time.Duration
}

func newBenchCommand() *cobra.Command {
	var o benchOptions
	cmd := &cobra.Command{
		Use:   "bench [workload...]",
		Short: "Measure any ZooKeeper server or ensemble",
		Long:  benchHelp(),
		Example: `  gozk bench
  gozk bench get set --server zk1:2181,zk2:2181,zk3:2181
  gozk bench set --connections 1 --in-flight 1`,
		RunE: func(cmd *cobra.Command, names []string) error {
			workloads, err := o.workloads(cmd, names)
			if err != nil {
				return err
			}
			return o.run(cmd.Context(), cmd.OutOrStdout(), workloads)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.tree.Servers, "server", "s", []string{"127.0.0.1:2181"}, "comma-separated `host:port` list to spread the connections over")
	flags.IntVarP(&o.connections, "connections", "c", 0, "number of sessions (default: the workload's)")
	flags.IntVar(&o.inFlight, "in-flight", 0, "requests outstanding on each connection (default: the workload's)")
	flags.IntVar(&o.rate, "rate", 0, "requests a second in all, with latency counted from when each was due (default: no limit)")
	flags.IntVar(&o.tree.Znodes, "znodes", 20_000, "number of znodes")
	flags.IntVar(&o.tree.Size, "size", 256, "bytes in each znode")
	flags.DurationVarP(&o.duration, "duration", "d", 3*time.Second, "how long to run each workload")
	return cmd
}

func benchHelp() string {
	help := `Measure any ZooKeeper server or ensemble, checking every reply.

It creates znodes under a new /bench-* root and removes them afterwards. It
loads the servers as hard as it can, so their other clients will be slowed.

Workloads, with connections x requests in flight (these run if none is named):`
	for i, w := range bench.AllWorkloads() {
		if i == len(bench.Workloads()) {
			help += "\n\nOther workloads:"
		}
		help += fmt.Sprintf("\n  %-15s %v", w.Name, w)
	}
	return help
}

// workloads checks all of the command line before a server is touched.
func (o *benchOptions) workloads(cmd *cobra.Command, names []string) ([]bench.Workload, error) {
	if o.duration <= 0 {
		return nil, fmt.Errorf("duration must be positive, not %v", o.duration)
	}
	if o.rate < 0 {
		return nil, fmt.Errorf("rate must be 0 or more, not %d", o.rate)
	}
	if err := o.tree.Validate(); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		for _, w := range bench.Workloads() {
			names = append(names, w.Name)
		}
	}
	var workloads []bench.Workload
	for _, name := range names {
		w, err := bench.FindWorkload(name)
		if err != nil {
			return nil, err
		}
		if cmd.Flags().Changed("connections") {
			w.Connections = o.connections
		}
		if cmd.Flags().Changed("in-flight") {
			w.InFlight = o.inFlight
		}
		if err := w.Validate(o.tree.Size); err != nil {
			return nil, err
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

func (o *benchOptions) run(ctx context.Context, out io.Writer, workloads []bench.Workload) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	bar := progressbar.NewOptions(100, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	o.tree.Progress = func(phase string, fraction float64) {
		bar.Describe(fmt.Sprintf("%-9s", phase))
		_ = bar.Set(min(int(fraction*100), 99)) // at 100 the bar would be finished for good
	}
	clearBar := func() { _ = bar.Clear() }
	defer clearBar()

	err := o.measure(ctx, workloads, func(workload, rate, p50, p99 string) {
		clearBar()
		fmt.Fprintf(out, "%-38s %11s %10s %10s\n", workload, rate, p50, p99)
	})
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop() // another interrupt abandons the cleanup
	leftOver := o.tree.Remove(context.WithoutCancel(ctx))
	if err != nil && leftOver != nil {
		return fmt.Errorf("%w; %w", err, leftOver)
	}
	return errors.Join(err, leftOver)
}

func (o *benchOptions) measure(ctx context.Context, workloads []bench.Workload, printRow func(workload, rate, p50, p99 string)) error {
	if err := o.tree.Create(ctx); err != nil {
		return err
	}
	printRow("workload, connections x in flight", "op/s", "p50", "p99")
	for _, w := range workloads {
		result, err := o.tree.RunAt(ctx, w, o.duration, o.rate)
		if err != nil {
			return err
		}
		printRow(w.String(), bench.FormatCount(result.Rate()), bench.FormatDuration(result.P50), bench.FormatDuration(result.P99))
	}
	return nil
}
