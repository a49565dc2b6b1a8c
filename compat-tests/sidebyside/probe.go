package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	probeInterval = 2 * time.Millisecond
	probeTimeout  = 10 * time.Second
	probePath     = "/probe"
	// probeCycle is a ping, a read and a write.
	probeCycle = 3
)

// A probeReport is what the well-behaved session saw.
type probeReport struct {
	Lost       string // the cause, if it lost its connection or its session
	P99, Worst time.Duration
}

// startProbe runs the well-behaved session in a process of its own, where it
// never waits behind the load's goroutines or garbage.
func startProbe(ctx context.Context, addr string) (stop func() (probeReport, error), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), self, "--probe", addr)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	reports := json.NewDecoder(out)
	if err := reports.Decode(&probeReport{}); err != nil {
		return nil, fmt.Errorf("the well-behaved session did not start: %w", errors.Join(err, cmd.Wait()))
	}
	return func() (report probeReport, err error) {
		err = errors.Join(in.Close(), reports.Decode(&report), cmd.Wait())
		return report, err
	}, nil
}

// runProbe prints an empty report once it has a session, and the real one after
// its standard input ends.
func runProbe(ctx context.Context, addr string) error {
	conn, err := client.Dial(ctx, addr, client.NewSession(probeTimeout))
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.Timeout = probeTimeout * 2 / 3 // the silence at which Apache's client gives up
	if err := do(conn, createOp(probePath, protocol.Ephemeral)); err != nil {
		return err
	}
	reports := json.NewEncoder(os.Stdout)
	if err := reports.Encode(probeReport{}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := probe{conn, time.Now()}
	// Both goroutines end with the process.
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); stop() }()
	go p.send(ctx)

	var report probeReport
	latencies, err := p.receive()
	if err != nil {
		report.Lost = brief(err)
	}
	slices.Sort(latencies)
	report.P99, report.Worst = latencies[len(latencies)*99/100], latencies[len(latencies)-1]
	return reports.Encode(report)
}

// A probe sends on a fixed schedule whether or not replies come, and times each
// reply from when its request was due. A request's xid is its place in the schedule.
type probe struct {
	conn  *client.Conn
	start time.Time
}

func (p probe) due(n int32) time.Time { return p.start.Add(time.Duration(n) * probeInterval) }

const probeCloseXid = 1<<31 - 1

func (p probe) send(ctx context.Context) {
	cycle := [probeCycle]protocol.Op{1: getOp(probePath, false), 2: setOp(probePath, make([]byte, 100))}
	for n := int32(0); ctx.Err() == nil || time.Now().After(p.due(n)); n++ {
		time.Sleep(time.Until(p.due(n)))
		if op := cycle[n%probeCycle]; n%probeCycle == 0 {
			p.conn.SendXid(protocol.XidPing, protocol.OpPing, nil)
		} else {
			p.conn.SendXid(n, op.Code, op.Append(nil))
		}
		if p.conn.Flush() != nil {
			return // receive fails too
		}
	}
	p.conn.SendXid(probeCloseXid, protocol.OpCloseSession, nil)
	_ = p.conn.Flush()
}

// receive returns at least one latency: a failure counts as the wait up to it.
func (p probe) receive() (latencies []time.Duration, err error) {
	for ping := int32(0); ; {
		reply, err := p.conn.Next()
		if err = cmp.Or(err, reply.Err()); err != nil || reply.Xid == probeCloseXid {
			return append(latencies, max(0, time.Since(p.due(int32(len(latencies)))))), err
		}
		n := reply.Xid
		if n == protocol.XidPing {
			n, ping = ping, ping+probeCycle
		}
		latencies = append(latencies, time.Since(p.due(n)))
	}
}
