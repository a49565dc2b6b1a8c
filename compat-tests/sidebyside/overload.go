package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
)

const (
	// shortestProbe gives a brief step enough requests for a p99.
	shortestProbe = time.Second
	// longestSession is the most that the servers grant, so the load need not ping.
	longestSession = 40 * time.Second
)

// A scenario runs on a fresh standalone server, and has a row for each step.
type scenario struct {
	name  string
	limit time.Duration
	run   func(*trial, context.Context) error
}

func scenarios() []scenario {
	return []scenario{
		{"connections", 3 * time.Minute, (*trial).connections},
		{"unread-reads", time.Minute, (*trial).unreadReads},
		{"unread-writes", 3 * time.Minute, (*trial).unreadWrites},
		{"fan-out", 2 * time.Minute, (*trial).fanOut},
		{"stalled-watcher", 2 * time.Minute, (*trial).stalledWatcher},
		{"ephemerals", 3 * time.Minute, (*trial).ephemerals},
		{"wide", 5 * time.Minute, (*trial).wide},
		{"deep", time.Minute, (*trial).deep},
		{"silent", 2 * time.Minute, (*trial).silent},
		{"half-frames", 2 * time.Minute, (*trial).halfFrames},
		{"huge", 15 * time.Minute, (*trial).huge},
	}
}

func (c *comparison) overload(ctx context.Context) (*table, error) {
	t := &table{
		fmt.Sprintf("One server under overload, and a well-behaved session that sends %d pings, reads and writes a second", time.Second/probeInterval),
		[][]string{{"Scenario", "Server", "Session", "p99", "Worst", "Peak memory", "Time", "Notes"}},
	}
	for _, s := range scenarios() {
		if !slices.Contains(c.scenarios, s.name) {
			continue
		}
		for _, program := range c.programs {
			rows, err := c.try(ctx, s, program)
			if t.rows = append(t.rows, rows...); err != nil {
				return t, fmt.Errorf("%s: %v: %w", s.name, program, err)
			}
		}
	}
	return t, nil
}

// A trial is one scenario on one server. Its context closes its connections.
type trial struct {
	server *launch.Member
	scale  float64
	admin  *client.Conn // prepares and checks
	rows   [][]string
	note   string // for the row of the current step
	failed bool   // and a row says so
}

// try returns a server's failure in a scenario as a row, not as an error.
func (c *comparison) try(ctx context.Context, s scenario, program *launch.Program) ([][]string, error) {
	cl, err := c.startCluster(ctx, program, 0)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	limited, cancel := context.WithTimeout(ctx, s.limit)
	defer cancel()
	t := &trial{server: cl.Members[0], scale: c.scale}
	if _, err := peakResidentBytes(t.server); err != nil {
		return nil, err
	}
	if program.ClassPath != "" { // let the JVM load its classes
		stop, err := startProbe(ctx, t.server.Addr)
		if err != nil {
			return nil, err
		}
		time.Sleep(c.warmUp)
		if _, err := stop(); err != nil {
			return nil, err
		}
	}
	if t.admin, err = t.open(limited); err != nil {
		return nil, err
	}
	if err := s.run(t, limited); err != nil && !t.failed {
		t.addRow(limited, s.name+", between steps", nil, 0, err)
	}
	return t.rows, ctx.Err()
}

// step runs a load beside the well-behaved session.
func (t *trial) step(ctx context.Context, label string, load func() error) error {
	stop, err := startProbe(ctx, t.server.Addr)
	if err != nil {
		return err
	}
	begin := time.Now()
	err = load()
	took := time.Since(begin)
	time.Sleep(shortestProbe - took)
	report, probeErr := stop()
	if probeErr != nil {
		return probeErr
	}
	t.addRow(ctx, label, &report, took, err)
	return err
}

func (t *trial) addRow(ctx context.Context, label string, report *probeReport, took time.Duration, err error) {
	session, p99, worst, memory := "", "", "", ""
	if report != nil {
		session, p99, worst = "kept", bench.FormatDuration(report.P99), bench.FormatDuration(report.Worst)
		if report.Lost != "" {
			session = "**lost**: " + report.Lost
		}
	}
	if t.failed = err != nil; t.failed {
		time.Sleep(time.Second) // a dying server drops its connections first
		status("%v: %v", t.server, err)
		t.note = "**failed**: " + t.failure(ctx, err)
	}
	if peak, err := peakResidentBytes(t.server); err == nil {
		memory = formatMemory(peak)
	}
	row := []string{label, t.server.Program.Name, session, p99, worst, memory, bench.FormatDuration(took), t.note}
	status("%s", strings.Join(row, " | "))
	t.rows, t.note = append(t.rows, row), ""
}

func (t *trial) failure(ctx context.Context, err error) string {
	switch {
	case !t.server.Running() && strings.Contains(t.server.Log(), "OutOfMemoryError"):
		return "the server ran out of memory"
	case !t.server.Running():
		return "the server exited"
	case ctx.Err() != nil:
		return "out of time"
	default:
		return brief(err)
	}
}

// brief fits an error's root cause in a table cell.
func brief(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// sized scales a full size, and puts it in a label.
func (t *trial) sized(full int, format string) (int, string) {
	n := options{scale: t.scale}.scaled(full)
	return n, fmt.Sprintf(format, bench.FormatCount(float64(n)))
}

// hold outlasts the time for a handshake, at full scale.
func (t *trial) hold(ctx context.Context) error {
	return sleep(ctx, time.Duration(t.scale*float64(12*time.Second)))
}

func (t *trial) open(ctx context.Context) (*client.Conn, error) {
	conn, err := client.Dial(ctx, t.server.Addr, client.NewSession(longestSession))
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, err
}
