package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/nemesis"
	"github.com/gozk/gozk/compat-tests/faults/workload"
	"github.com/gozk/gozk/compat-tests/launch"
)

type options struct {
	duration, round              time.Duration
	seed                         uint64
	firstRound, rate             int
	ensembles, workloads, faults []string
	binary, dir                  string
	// choices are the flags that a replay must repeat.
	choices []string
}

func ensembles() map[string][]cluster.Kind {
	const gozk, rigged, apache = cluster.Gozk, cluster.Rigged, cluster.Apache
	return map[string][]cluster.Kind{
		"3":      {gozk, rigged, rigged},
		"5":      {gozk, gozk, rigged, rigged, rigged},
		"mixed":  {apache, gozk, rigged},
		"mixed5": {apache, apache, gozk, rigged, rigged},
	}
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("faults", pflag.ExitOnError)
	flags.DurationVar(&o.duration, "duration", 2*time.Minute, "time under faults; starting and checking add a few seconds a round")
	flags.Uint64Var(&o.seed, "seed", 0, "chooses the faults and requests (default: random)")
	flags.DurationVar(&o.round, "round", 40*time.Second, "time on one ensemble")
	flags.IntVar(&o.firstRound, "first-round", 0, "number of the round to begin with")
	flags.IntVar(&o.rate, "rate", 200, "operations a second, roughly")
	flags.StringSliceVar(&o.ensembles, "ensembles", []string{"3", "5", "mixed"}, "used in turn: 3, 5, and with Apache (needs Java) mixed and mixed5")
	flags.StringSliceVar(&o.workloads, "workloads", workload.Names(), "workloads to run")
	flags.StringSliceVar(&o.faults, "faults", nemesis.Names(), "faults to inject")
	flags.StringVar(&o.binary, "gozk", "", "a gozk executable, instead of building this checkout")
	flags.StringVar(&o.dir, "dir", os.TempDir(), "where rounds keep their files")
	_ = flags.Parse(args) // exits on an error
	if !flags.Changed("seed") {
		o.seed = rand.Uint64N(1e9)
	}
	for _, name := range []string{"ensembles", "workloads", "faults", "rate", "gozk"} {
		if flags.Changed(name) {
			o.choices = append(o.choices, "--"+name+"="+strings.Trim(flags.Lookup(name).Value.String(), "[]"))
		}
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.duration <= 0 || o.round <= 0 || o.rate <= 0 || o.firstRound < 0:
		return o, errors.New("--duration, --round and --rate must be positive, and --first-round at least 0")
	}
	return o, errors.Join(
		checkChoices("ensembles", o.ensembles, slices.Sorted(maps.Keys(ensembles()))),
		checkChoices("workloads", o.workloads, workload.Names()),
		checkChoices("faults", o.faults, nemesis.Names()))
}

func checkChoices(flag string, chosen, known []string) error {
	if len(chosen) == 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(known, name) }) {
		return fmt.Errorf("--%s is %q: choose from %s", flag, strings.Join(chosen, ","), strings.Join(known, ", "))
	}
	return nil
}

// replay asks for a longer round, so that a slower run still reaches the same faults.
func (o options) replay(r *round) string {
	command := fmt.Sprintf("go run ./compat-tests/faults --seed %d --first-round %d --duration %v --round %[3]v", o.seed, r.number, r.length*3/2)
	return strings.Join(append([]string{command}, o.choices...), " ")
}

func (o options) programs() (map[cluster.Kind]*launch.Program, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	programs := map[cluster.Kind]*launch.Program{cluster.Rigged: launch.GozkAt(self)}
	if programs[cluster.Gozk], err = launch.GozkFrom(o.binary); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(o.ensembles, func(name string) bool { return slices.Contains(ensembles()[name], cluster.Apache) }) {
		programs[cluster.Apache], err = launch.Apache(launch.ApacheLatest)
	}
	return programs, err
}
