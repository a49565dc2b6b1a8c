// Command suites runs other projects' own tests, unchanged, against gozk and
// against Apache ZooKeeper. It fails unless gozk passes all that Apache passes.
//
//	go run ./compat-tests/suites
//	go run ./compat-tests/suites --run 'curator/recipes.TestLeader' --gozk-only
//
// It needs Linux, Java 17 and Maven.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/pflag"
)

type options struct {
	run            *regexp.Regexp
	parallel       int
	gozkOnly, list bool
	binary         string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "suites:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (o options, err error) {
	flags := pflag.NewFlagSet("suites", pflag.ContinueOnError)
	pattern := flags.String("run", "", "run only the units whose SUITE/UNIT matches this `regexp`")
	flags.BoolVar(&o.list, "list", false, "print those names and run nothing")
	flags.IntVar(&o.parallel, "parallel", 4, "how many units run at once")
	flags.BoolVar(&o.gozkOnly, "gozk-only", false, "leave Apache out; any failure then counts")
	flags.StringVar(&o.binary, "gozk", "", "the `executable` to test, in place of a build of this checkout")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; select with --run", flags.Arg(0))
	}
	if o.parallel < 1 {
		return o, errors.New("--parallel must be at least 1")
	}
	if o.run, err = regexp.Compile(*pattern); err != nil {
		return o, fmt.Errorf("--run: %w", err)
	}
	return o, nil
}

func run(ctx context.Context, args []string, out io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "gozk-suites-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	units, err := prepare(ctx, o, scratch, out)
	if err != nil {
		return err
	}
	if o.list {
		for _, u := range units {
			fmt.Fprintln(out, u)
		}
		return nil
	}
	logs, err := os.MkdirTemp("", "gozk-suite-logs-")
	if err != nil {
		return err
	}
	runAll(ctx, o, units, scratch, logs, out)
	printTable(out, units)
	if os.Remove(logs) != nil {
		fmt.Fprintln(out, "\nThe logs of units with a failed try are in", logs)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return verdict(units)
}
