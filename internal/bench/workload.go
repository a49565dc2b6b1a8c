package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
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

// Workloads returns every workload, at its usual concurrency.
func Workloads() []Workload {
	return []Workload{
		{"get", "getData", 16, 64, getScript},
		{"set", "setData", 16, 64, setScript},
		{"mix", "90% get, 10% set", 16, 64, mixScript},
		{"ephemeral", "ephemeral create and delete", 16, 64, ephemeralScript},
		{"multi", "multi of 10 sets", 16, 16, multiScript},
		{"list", "list 1,000 children", 16, 4, listScript},
	}
}

// FindWorkload returns the workload of that name.
func FindWorkload(name string) (Workload, error) {
	var names []string
	for _, w := range Workloads() {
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
	switch w.Name {
	case "multi":
		return checkRange("size for multi", size, 0, maxPayload/multiSize)
	case "mix":
		// Large requests behind large replies could fill the socket both ways.
		return checkRange(fmt.Sprintf("size for mix with %d in flight", w.InFlight), size, 0, maxPayload/w.InFlight)
	default:
		return nil
	}
}

// Run applies a workload for the duration, and until its last replies are in.
func (t *Tree) Run(ctx context.Context, w Workload, duration time.Duration) (Result, error) {
	if err := w.Validate(t.Size); err != nil {
		return Result{}, err
	}
	return t.drive(ctx, phase{
		name: w.Name, connections: w.Connections, inFlight: w.InFlight, duration: duration,
		script: func(connection int) script { return w.script(t, connection) },
	})
}

// A picker chooses numbers below its limit, evenly.
type picker struct {
	source rand.PCG
	limit  uint64
}

func newPicker(limit int) *picker {
	return &picker{*rand.NewPCG(rand.Uint64(), rand.Uint64()), uint64(limit)}
}

func (p *picker) pick() uint32 { return uint32(p.source.Uint64() >> 32 * p.limit >> 32) }

func atRandom(t *Tree, r *request) script {
	znodes := newPicker(t.Znodes)
	return func() *request {
		for i := range r.numbers {
			r.aim(i, znodes.pick())
		}
		return r
	}
}

func getScript(t *Tree, _ int) script   { return atRandom(t, getRequest(t.dataDir(), t.value)) }
func setScript(t *Tree, _ int) script   { return atRandom(t, setRequest(t.dataDir(), t.value)) }
func multiScript(t *Tree, _ int) script { return atRandom(t, multiRequest(t.dataDir(), t.value)) }

func listScript(t *Tree, _ int) script {
	list := listRequest(t.listDir())
	return func() *request { return list }
}

func mixScript(t *Tree, connection int) script {
	get, set, tenth := getScript(t, connection), setScript(t, connection), newPicker(10)
	return func() *request {
		if tenth.pick() == 0 {
			return set()
		}
		return get()
	}
}

// ephemeralScript counts the create and the delete as an operation each.
func ephemeralScript(t *Tree, connection int) script {
	create, remove := createRequest(t.ephemeralDir(), t.value, protocol.Ephemeral), deleteRequest(t.ephemeralDir())
	var step uint16
	return func() *request {
		child := uint32(connection)<<16 | uint32(step/2)
		if step++; step%2 == 1 {
			return create.aim(0, child)
		}
		return remove.aim(0, child)
	}
}
