package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	superuser = benchUser + ":" + benchPassword
	jobLimit  = 10 * time.Minute
)

// A venue is the processes that a group of rows shares.
type venue struct {
	*comparison
	size     int
	subjects []*subject // one for each program
	noTree   *subject
	java     *javaDriver // started by the first row that needs it
	pace     int         // of the fixed-rate rows, once it is known
	closers  []func()
}

// A subject is one program's servers.
type subject struct {
	*venue
	name    string
	addrs   []string
	cluster *cluster // nil for the no-tree responder
	trees   map[treeShape]*bench.Tree
	names   int
}

type treeShape struct {
	znodes, size, depth, listed int
	restriction                 restriction
}

func (v *venue) open(ctx context.Context, g group) error {
	for _, program := range v.programs {
		s, err := v.startSubject(ctx, program)
		if err != nil {
			return fmt.Errorf("%v: %w", program, err)
		}
		v.subjects = append(v.subjects, s)
		if !s.onJVM() || v.warmUp <= 0 {
			continue
		}
		for _, name := range g.warmUp {
			if _, err := s.run(ctx, load{workload: name, shape: v.usualShape()}, v.warmUp, 0); err != nil {
				return fmt.Errorf("warming %v: %w", program, err)
			}
		}
	}
	if !slices.ContainsFunc(g.rows, func(r row) bool { return r.limit }) {
		return nil
	}
	addrs, err := v.startNoTree()
	v.noTree = &subject{venue: v, name: "no tree", addrs: addrs, trees: map[treeShape]*bench.Tree{}}
	return err
}

func (v *venue) close() {
	for _, closer := range slices.Backward(v.closers) {
		closer()
	}
}

// surveyHeap lets Apache keep its last 500 writes, which may be of 1 MB, and hold
// two large trees in a restore.
func (o options) surveyHeap() string {
	return fmt.Sprintf("-Xmx%dg", 2+max(o.largeShape().znodes/1_000_000, 1))
}

// startSubject shortens the tick and the sweep of containers, so that a row
// times the work and not the wait for it.
func (v *venue) startSubject(ctx context.Context, program *launch.Program) (*subject, error) {
	voters := v.size
	if voters == 1 {
		voters = 0
	}
	cl, err := v.newCluster(voters, "tickTime=200", "initLimit=600", "syncLimit=150", "maxSessionTimeout=60000",
		"extendedTypesEnabled=true", "reconfigEnabled=true", "enforceQuota=true",
		"admin.enableServer=true", "admin.serverAddress=127.0.0.1",
		"admin.rateLimiterIntervalInMS=0", "DigestAuthenticationProvider.superDigest="+auth.DigestID([]byte(superuser)))
	if err != nil {
		return nil, err
	}
	v.closers = append(v.closers, cl.discard)
	s := &subject{venue: v, name: program.Name, addrs: cl.Addrs(), cluster: cl, trees: map[treeShape]*bench.Tree{}}
	for _, m := range cl.Members {
		m.Lines = append(m.Lines, fmt.Sprint("admin.serverPort=", m.Ports.Spare[0]))
		m.JVMFlags = append(m.JVMFlags, "-Dznode.container.checkIntervalMs=50", "-Dznode.container.maxPerMinute=2000000000")
		if program.ClassPath != "" {
			m.JVMFlags = append(m.JVMFlags, v.surveyHeap())
		}
		if err := m.Configure(cl.Members[:voters]); err != nil {
			return nil, err
		}
	}
	if program.ClassPath != "" {
		if program, err = launch.ApacheWithAdminServer(); err != nil {
			return nil, err
		}
	}
	if err := cl.Start(program); err != nil {
		return nil, err
	}
	_, err = cl.WaitServing(ctx)
	return s, err
}

func (s *subject) onJVM() bool {
	return s.cluster != nil && s.cluster.Members[0].Program.ClassPath != ""
}

// tree creates each shape once.
func (s *subject) tree(ctx context.Context, shape treeShape) (*bench.Tree, error) {
	if tree, ok := s.trees[shape]; ok {
		return tree, nil
	}
	tree := &bench.Tree{Servers: s.addrs, Znodes: shape.znodes, Size: shape.size, Depth: shape.depth, Listed: max(shape.listed, 1)}
	if err := tree.Create(ctx); err != nil {
		return nil, err
	}
	s.trees[shape] = tree
	return tree, shape.restriction.apply(ctx, tree)
}

// A load is a workload of the generator's on a tree, and perhaps another concurrency than its own.
type load struct {
	workload              string
	shape                 treeShape
	connections, inFlight int
}

func (s *subject) run(ctx context.Context, l load, length time.Duration, rate int) (bench.Result, error) {
	w, err := l.find()
	if err != nil {
		return bench.Result{}, err
	}
	tree, err := s.tree(ctx, l.shape)
	if err != nil {
		return bench.Result{}, err
	}
	return tree.RunAt(ctx, w, length, rate)
}

func (l load) find() (bench.Workload, error) {
	w, err := bench.FindWorkload(l.workload)
	if l.connections > 0 {
		w.Connections, w.InFlight = l.connections, l.inFlight
	}
	return w, err
}

// gather opens sessions, spread over the servers. The context closes their connections.
func (s *subject) gather(ctx context.Context, count int) (crowd, error) {
	conns := make(crowd, count)
	return conns, inParallel(count, crowdWorkers, func(i int) (err error) {
		if conns[i], err = s.dial(ctx, i, longestSession); err != nil {
			return err
		}
		return do(conns[i], syncOp())
	})
}

func (s *subject) dial(ctx context.Context, n int, timeout time.Duration) (*client.Conn, error) {
	conn, err := client.Dial(ctx, s.addrs[n%len(s.addrs)], client.NewSession(timeout))
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, err
}

// A job is work of a fixed size, under a new znode. It returns how long the part that counts took.
type job func(s *subject, ctx context.Context, admin *client.Conn, dir string) (time.Duration, error)

func (j job) measure(s *subject, ctx context.Context, _ time.Duration) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	admin, err := s.dial(ctx, 0, time.Minute)
	if err != nil {
		return nil, err
	}
	defer func() { _ = admin.CloseSession() }() // a job may outlast it
	s.names++
	dir := fmt.Sprint("/job-", s.names)
	if err := do(admin, createOp(dir, protocol.Persistent)); err != nil {
		return nil, err
	}
	took, err := j(s, ctx, admin, dir)
	return []float64{float64(took)}, err
}

func timed(work func() error) (time.Duration, error) {
	begin := time.Now()
	err := work()
	return time.Since(begin), err
}
