package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
)

type options struct {
	sections, workloads, configLines []string
	only, binary, dir                string
	rounds, failovers                int
	znodes, largeZnodes              int
	duration, warmUp, soakTime       time.Duration
	scenarios                        []string
	scale                            float64
	probe                            string
	dialer                           client.Dialer
}

func parseOptions() (options, error) {
	var sectionNames, workloadNames, scenarioNames []string
	for _, s := range sections() {
		sectionNames = append(sectionNames, s.name)
	}
	for _, r := range throughputRows() {
		workloadNames = append(workloadNames, r.name)
	}
	for _, s := range scenarios() {
		scenarioNames = append(scenarioNames, s.name)
	}
	// The temporary directory may be in memory, where fsync costs nothing.
	cache, _ := os.UserCacheDir()

	var o options
	flags := pflag.NewFlagSet("sidebyside", pflag.ExitOnError)
	flags.StringSliceVar(&o.sections, "sections", sectionNames[:len(defaultSections())], "what to measure; there are also secure, and overload, soak and operations, on Linux")
	flags.StringSliceVar(&o.workloads, "workloads", workloadNames, "rows of the standalone and ensemble sections")
	flags.StringSliceVar(&o.scenarios, "scenarios", scenarioNames, "parts of the overload section")
	flags.Float64Var(&o.scale, "scale", 1, "fraction of the full sizes in the overload section")
	flags.DurationVar(&o.soakTime, "soak", 30*time.Minute, "length of the soak section; without --sections, runs just that")
	flags.StringVar(&o.only, "only", "", "measure just gozk or just apache")
	flags.IntVar(&o.rounds, "rounds", 3, "times to take each measure")
	flags.IntVar(&o.failovers, "failovers", 5, "times to stop the leader with each signal")
	flags.DurationVar(&o.duration, "duration", 2*time.Second, "length of one round of a workload")
	flags.DurationVar(&o.warmUp, "warm-up", 3*time.Second, "unmeasured time for the JVM on each workload")
	flags.IntVar(&o.znodes, "znodes", 20_000, "znodes under the workloads")
	flags.IntVar(&o.largeZnodes, "large-znodes", 1_000_000, "znodes in the large and join sections")
	flags.StringVar(&o.dir, "dir", cache, "where the servers keep their data; use a real disk")
	flags.StringVar(&o.binary, "gozk", "", "a gozk executable, instead of building this checkout")
	flags.StringArrayVar(&o.configLines, "config", nil, "one more zoo.cfg `line` for every server")
	pemFile := flags.String("tls", "", "run workloads and peers over mutual TLS, with this PEM `file` of a key and a self-signed certificate for 127.0.0.1")
	flags.StringVar(&o.probe, "probe", "", "be the well-behaved session of the overload section")
	flags.Lookup("probe").Hidden = true
	_ = flags.Parse(os.Args[1:]) // exits on an error
	if flags.Changed("soak") && !flags.Changed("sections") {
		o.sections = []string{"soak"}
	}
	if slices.Equal(o.sections, []string{"soak"}) && o.only == "" {
		o.only = "gozk"
	}

	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case min(o.rounds, o.failovers, o.znodes, o.largeZnodes) < 1 || o.duration <= 0:
		return o, errors.New("--rounds, --failovers, --znodes, --large-znodes and --duration must be positive")
	case !(o.scale > 0 && o.scale <= 1):
		return o, errors.New("--scale must be above 0 and at most 1")
	case slices.Contains(o.sections, "soak") && (o.only == "apache" || o.soakTime < 10*time.Second):
		return o, errors.New("the soak section needs gozk, and a --soak of at least 10s")
	case o.only != "" && o.only != "gozk" && o.only != "apache":
		return o, fmt.Errorf("--only takes gozk or apache, not %q", o.only)
	}
	err := o.useTLS(*pemFile)
	return o, errors.Join(err,
		checkChoices("section", o.sections, sectionNames),
		checkChoices("workload", o.workloads, workloadNames),
		checkChoices("scenario", o.scenarios, scenarioNames),
	)
}

func checkChoices(kind string, chosen, known []string) error {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (o options) findPrograms() ([]*launch.Program, error) {
	var programs []*launch.Program
	if o.only != "apache" {
		gozk, err := launch.GozkFrom(o.binary)
		if err != nil {
			return nil, err
		}
		programs = append(programs, gozk)
	}
	if o.only != "gozk" {
		apache, err := launch.Apache(launch.ApacheLatest)
		if err != nil {
			return nil, err
		}
		programs = append(programs, apache)
	}
	return programs, nil
}
