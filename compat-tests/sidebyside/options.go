package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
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
	probe, noTree, chart             string
	servers                          []int
	rows                             *regexp.Regexp
	round                            time.Duration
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
	flags.StringSliceVar(&o.sections, "sections", sectionNames[:len(defaultSections())], "what to measure; there are also survey, growth and secure, and overload, soak and operations, on Linux")
	flags.StringSliceVar(&o.workloads, "workloads", workloadNames, "rows of the standalone and ensemble sections")
	flags.StringSliceVar(&o.scenarios, "scenarios", scenarioNames, "parts of the overload section")
	flags.Float64Var(&o.scale, "scale", 1, "fraction of the full sizes in the overload, survey and growth sections")
	rows := flags.String("rows", "", "a `regexp` for the names of the survey and growth rows to run")
	flags.IntSliceVar(&o.servers, "servers", []int{1, 3}, "numbers of servers in the survey and growth sections")
	flags.DurationVar(&o.round, "round", 250*time.Millisecond, "length of one round of a survey row")
	flags.StringVar(&o.chart, "chart", "", "draw the ratios in this SVG `file`")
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
	flags.StringVar(&o.noTree, "no-tree", "", "be a no-tree responder: alone, lead, or the address of the one to follow")
	flags.Lookup("probe").Hidden, flags.Lookup("no-tree").Hidden = true, true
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
	case min(o.rounds, o.failovers, o.znodes, o.largeZnodes) < 1 || min(o.duration, o.round) <= 0:
		return o, errors.New("--rounds, --failovers, --znodes, --large-znodes, --duration and --round must be positive")
	case !(o.scale > 0 && o.scale <= 1):
		return o, errors.New("--scale must be above 0 and at most 1")
	case slices.Contains(o.sections, "soak") && (o.only == "apache" || o.soakTime < 10*time.Second):
		return o, errors.New("the soak section needs gozk, and a --soak of at least 10s")
	case slices.ContainsFunc(o.servers, func(n int) bool { return n != 1 && n != 3 }):
		return o, errors.New("--servers takes 1, 3 or both")
	case o.chart != "" && o.only != "":
		return o, errors.New("--chart needs both programs")
	case *pemFile != "" && (slices.Contains(o.sections, "survey") || slices.Contains(o.sections, "growth")):
		return o, errors.New("the survey and growth sections do not take --tls")
	case o.only != "" && o.only != "gozk" && o.only != "apache":
		return o, fmt.Errorf("--only takes gozk or apache, not %q", o.only)
	}
	err := cmp.Or(o.useTLS(*pemFile), o.selectRows(*rows))
	return o, errors.Join(err,
		checkChoices("section", o.sections, sectionNames),
		checkChoices("workload", o.workloads, workloadNames),
		checkChoices("scenario", o.scenarios, scenarioNames),
	)
}

func (o *options) selectRows(pattern string) (err error) {
	if o.rows, err = regexp.Compile(pattern); err != nil {
		return fmt.Errorf("--rows: %w", err)
	}
	var names []string
	for _, g := range (&comparison{options: *o}).groups(1) {
		for _, r := range g.rows {
			names = append(names, r.name)
		}
	}
	for _, g := range growables() {
		names = append(names, g.name)
	}
	if !slices.ContainsFunc(names, o.rows.MatchString) {
		return fmt.Errorf("--rows matches none of %s", strings.Join(names, ", "))
	}
	return nil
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
