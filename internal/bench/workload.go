package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/protocol"
)

const (
	maxConnections = 10_000
	// maxInFlight keeps the requests of reads within a socket's buffer, so a
	// flush never waits on a server that waits for its replies to be read.
	maxInFlight = 1024
)

// A Workload is a pattern of requests and how many of them are outstanding.
type Workload struct {
	Name, Title           string
	Connections, InFlight int

	script func(t *Tree, connection int) script
}

// Workloads returns the usual workloads, at their usual concurrency.
func Workloads() []Workload {
	return []Workload{
		{"get", "getData", 16, 64, getScript},
		{"set", "setData", 16, 64, setScript},
		{"mix", "90% get, 10% set", 16, 64, mixScript(90)},
		{"ephemeral", "ephemeral create and delete", 16, 64, createScript(protocol.OpCreate, protocol.Ephemeral)},
		{"multi", "multi of 10 sets", 16, 16, multiScript},
		{"list", "list 1,000 children", 16, 4, listScript},
	}
}

// AllWorkloads adds the other opcodes and mixes to the usual workloads.
func AllWorkloads() []Workload { return slices.Concat(Workloads(), OpcodeWorkloads(), mixWorkloads()) }

// FindWorkload returns the workload of that name.
func FindWorkload(name string) (Workload, error) {
	var names []string
	for _, w := range AllWorkloads() {
		if w.Name == name {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return Workload{}, fmt.Errorf("unknown workload %q: choose from %s", name, strings.Join(names, ", "))
}

func (w Workload) String() string {
	return fmt.Sprintf("%s, %d x %d", w.Title, w.Connections, w.InFlight)
}

// Validate checks that the workload can run on znodes of the given size.
func (w Workload) Validate(size int) error {
	if err := checkRange("connections", w.Connections, 1, maxConnections); err != nil {
		return err
	}
	if err := checkRange("in-flight", w.InFlight, 1, maxInFlight); err != nil {
		return err
	}
	switch {
	case w.Name == "multi" || w.Name == "multi-read":
		return checkRange("size for multi", size, 0, maxPayload/multiSize)
	case strings.HasPrefix(w.Name, "mix"):
		// Large requests behind large replies could fill the socket both ways.
		return checkRange(fmt.Sprintf("size for mix with %d in flight", w.InFlight), size, 0, maxPayload/w.InFlight)
	default:
		return nil
	}
}

// Run applies a workload for the duration, and until its last replies are in.
func (t *Tree) Run(ctx context.Context, w Workload, duration time.Duration) (Result, error) {
	return t.RunAt(ctx, w, duration, 0)
}

// RunAt is Run at a fixed number of requests a second, however many are in
// flight. A rate of 0 is as fast as the replies allow.
func (t *Tree) RunAt(ctx context.Context, w Workload, duration time.Duration, rate int) (Result, error) {
	if err := w.Validate(t.Size); err != nil {
		return Result{}, err
	}
	return t.drive(ctx, phase{
		name: w.Name, connections: w.Connections, inFlight: w.InFlight, duration: duration, rate: float64(max(rate, 0)),
		script: func(connection int) script { return w.script(t, connection) },
	})
}

func getScript(t *Tree, _ int) script { return atRandom(t, getRequest(t.dataDir(), t.value, false)) }
func setScript(t *Tree, _ int) script { return atRandom(t, setRequest(t.dataDir(), t.value)) }

func multiScript(t *Tree, _ int) script {
	return atRandom(t, multiRequest(protocol.OpMulti, setOp(t.dataDir(), t.value), statOf(t.value)))
}

func listScript(t *Tree, _ int) script {
	return atRandom(t, listRequest(protocol.OpGetChildren, t.listDir(), t.listed(), t.listed()))
}

func mixScript(percentReads int) func(*Tree, int) script {
	return func(t *Tree, c int) script {
		return mixOf(share{percentReads, getScript(t, c)}, share{100 - percentReads, setScript(t, c)})
	}
}

// createScript counts the create and the delete as an operation each.
func createScript(code protocol.Opcode, mode protocol.CreateMode) func(*Tree, int) script {
	return func(t *Tree, c int) script {
		return cycle(ownChildren(c), createRequest(code, t.ephemeralDir(), t.value, mode), deleteRequest(t.ephemeralDir()))
	}
}
