// Command sidebyside measures gozk and Apache ZooKeeper on this machine, with
// the same configuration and fsync on, and prints Markdown tables.
//
//	go run ./compat-tests/sidebyside
//	go run ./compat-tests/sidebyside --only gozk --sections standalone --workloads get,set-1x1 --rounds 1
//	go run ./compat-tests/sidebyside --sections overload --scenarios connections,fan-out --scale 0.1
//	go run ./compat-tests/sidebyside --sections secure,survey --chart ratios.svg
//	go run ./compat-tests/sidebyside --sections survey --servers 1 --rows '^limit-|fan-out'
//	go run ./compat-tests/sidebyside --soak 30m
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
)

// A comparison is one run of this command.
type comparison struct {
	options
	programs  []*launch.Program // gozk first
	scratch   string
	standings []standing
}

type section struct {
	name    string
	measure func(*comparison, context.Context) (*table, error)
}

func sections() []section {
	return append(defaultSections(), section{"overload", (*comparison).overload}, section{"soak", (*comparison).soak}, section{"secure", (*comparison).secure},
		section{"operations", (*comparison).operations}, section{"survey", (*comparison).survey}, section{"growth", (*comparison).growth})
}

func defaultSections() []section {
	return []section{
		{"standalone", (*comparison).standalone},
		{"ensemble", (*comparison).ensemble},
		{"start", (*comparison).start},
		{"large", (*comparison).large},
		{"failover", (*comparison).failover},
		{"join", (*comparison).join},
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "sidebyside:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	o, err := parseOptions()
	if err != nil {
		return err
	}
	if o.probe != "" {
		return runProbe(ctx, o.probe)
	}
	if o.noTree != "" {
		return runNoTree(o.dir, o.noTree)
	}
	c := &comparison{options: o}
	if c.programs, err = o.findPrograms(); err != nil {
		return err
	}
	if c.scratch, err = os.MkdirTemp(o.dir, "gozk-sidebyside-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.scratch)

	fmt.Printf("%s/%s, %d cores shared by the servers and the load generator, fsync on. Figures are medians; rounds: %d.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.rounds)
	var failures []error
	for _, s := range sections() {
		if !slices.Contains(o.sections, s.name) {
			continue
		}
		result, err := s.measure(c, ctx)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if result != nil {
			result.write(os.Stdout)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return errors.Join(append(failures, c.writeRanking())...)
}

// A cluster is a running ensemble with a directory of its own.
type cluster struct {
	*launch.Ensemble
	dir    string
	dialer client.Dialer
}

// newCluster prepares a standalone server if voters is 0.
func (c *comparison) newCluster(voters int, lines ...string) (*cluster, error) {
	dir, err := os.MkdirTemp(c.scratch, "")
	if err != nil {
		return nil, err
	}
	ensemble, err := launch.New(dir, launch.Config{Voters: voters, Lines: slices.Concat(lines, c.configLines)})
	return &cluster{ensemble, dir, c.dialer}, err
}

func (c *comparison) startCluster(ctx context.Context, program *launch.Program, voters int, lines ...string) (*cluster, error) {
	cl, err := c.newCluster(voters, lines...)
	if err != nil {
		return nil, err
	}
	if err = cl.Start(program); err == nil {
		_, err = cl.WaitServing(ctx)
	}
	if err != nil {
		cl.discard()
		return nil, err
	}
	return cl, nil
}

func (cl *cluster) discard() {
	cl.Close()
	os.RemoveAll(cl.dir)
}

func (cl *cluster) fill(ctx context.Context, znodes, size int) (*bench.Tree, error) {
	status("%v: creating %s znodes", cl.Members[0].Program, bench.FormatCount(float64(znodes)))
	tree := &bench.Tree{Servers: cl.Addrs(), Dialer: cl.dialer, Znodes: znodes, Size: size}
	return tree, tree.Create(ctx)
}

// roles waits until every member serves, and returns the leader and the others.
func (cl *cluster) roles(ctx context.Context) (leader *launch.Member, followers []*launch.Member, err error) {
	leader, err = cl.WaitServing(ctx)
	return leader, slices.DeleteFunc(slices.Clone(cl.Members), func(m *launch.Member) bool { return m == leader }), err
}

// status goes to standard error, so that standard output is only Markdown.
func status(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
