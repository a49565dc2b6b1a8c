package main

import (
	"context"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
)

const idleTime = time.Second

func (c *comparison) start(ctx context.Context) (*table, error) {
	return c.costTable(ctx, "An empty server", []cost{
		{"From exec to the first session", "10x", formatTime},
		{"Resident memory when idle", "under 20 MiB", formatMemory},
	}, c.measureStart)
}

func (c *comparison) measureStart(ctx context.Context, program *launch.Program) ([]samples, error) {
	cl, err := c.newCluster(0)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	server := cl.Members[0]
	var times, memory samples
	for range c.rounds {
		if err := server.Wipe(); err != nil {
			return nil, err
		}
		took, err := timeStart(ctx, server, program)
		if err != nil {
			return nil, err
		}
		time.Sleep(idleTime)
		resident, err := server.ResidentBytes()
		if err != nil {
			return nil, err
		}
		times, memory = append(times, float64(took)), append(memory, float64(resident))
	}
	return []samples{times, memory}, nil
}

// timeStart returns the time from exec until the member grants a session.
func timeStart(ctx context.Context, m *launch.Member, program *launch.Program) (time.Duration, error) {
	begin := time.Now()
	if err := m.Start(program); err != nil {
		return 0, err
	}
	conn, err := m.WaitSession(ctx)
	if err != nil {
		return 0, err
	}
	took := time.Since(begin)
	status("%v: first session after %s", program, bench.FormatDuration(took))
	return took, conn.CloseSession()
}
