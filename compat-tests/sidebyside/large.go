package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
)

const largeZnodeSize = 100

func (c *comparison) largeTitle(servers string) string {
	return fmt.Sprintf("%s, %s znodes of %d bytes", servers, bench.FormatCount(float64(c.largeZnodes)), largeZnodeSize)
}

func (c *comparison) large(ctx context.Context) (*table, error) {
	return c.costTable(ctx, c.largeTitle("One server"), []cost{
		{"Resident memory, after creating and then setting each znode", "3x", formatMemory},
		{"From exec to the first session, after SIGTERM", "5x", formatTime},
	}, c.measureLarge)
}

func (c *comparison) measureLarge(ctx context.Context, program *launch.Program) ([]samples, error) {
	cl, err := c.startCluster(ctx, program, 0)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	tree, err := cl.fill(ctx, c.largeZnodes, largeZnodeSize)
	if err != nil {
		return nil, err
	}
	status("%v: setting each znode", program)
	if err := tree.Overwrite(ctx); err != nil {
		return nil, err
	}
	server := cl.Members[0]
	resident, err := server.ResidentBytes()
	if err != nil {
		return nil, err
	}
	restarts, err := c.timeRestarts(ctx, server, server.Terminate)
	return []samples{{float64(resident)}, restarts}, err
}

func (c *comparison) join(ctx context.Context) (*table, error) {
	return c.costTable(ctx, c.largeTitle("Three servers"), []cost{
		{"From exec of a wiped follower to its first session", "3x", formatTime},
	}, c.measureJoin)
}

func (c *comparison) measureJoin(ctx context.Context, program *launch.Program) ([]samples, error) {
	cl, err := c.startCluster(ctx, program, 3)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	if _, err := cl.fill(ctx, c.largeZnodes, largeZnodeSize); err != nil {
		return nil, err
	}
	_, followers, err := cl.roles(ctx)
	if err != nil {
		return nil, err
	}
	joins, err := c.timeRestarts(ctx, followers[0], followers[0].Wipe)
	return []samples{joins}, err
}

// timeRestarts stops and starts a member, which must come back with the large tree.
func (c *comparison) timeRestarts(ctx context.Context, m *launch.Member, stop func() error) (samples, error) {
	var times samples
	for range c.rounds {
		if err := stop(); err != nil {
			return nil, err
		}
		took, err := timeStartWith(ctx, m, c.largeZnodes)
		if err != nil {
			return nil, err
		}
		times = append(times, float64(took))
	}
	return times, nil
}

// timeStartWith starts a member again, which must then have so many znodes.
func timeStartWith(ctx context.Context, m *launch.Member, znodes int) (time.Duration, error) {
	took, err := timeStart(ctx, m, m.Program)
	if err != nil {
		return 0, err
	}
	fields, err := m.Srvr()
	if count, _ := strconv.Atoi(fields["Node count"]); err == nil && count < znodes {
		err = fmt.Errorf("%v serves with only %d of %d znodes", m, count, znodes)
	}
	return took, err
}
