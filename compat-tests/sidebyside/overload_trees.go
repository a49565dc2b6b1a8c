package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/protocol"
)

func (t *trial) createChildren(count int, mode protocol.CreateMode) error {
	if err := do(t.admin, createOp(sharedPath, protocol.Persistent)); err != nil {
		return err
	}
	return pipeline(t.admin, count, func(i int) protocol.Op {
		return createOp(fmt.Sprintf("%s/child-%018d", sharedPath, i), mode)
	})
}

func (t *trial) ephemerals(ctx context.Context) error {
	count, label := t.sized(200_000, "Closing a session with %s ephemerals")
	if err := t.createChildren(count, protocol.Ephemeral); err != nil {
		return err
	}
	if err := t.step(ctx, label, t.admin.CloseSession); err != nil {
		return err
	}
	if err := t.expectNoChildren(ctx); err != nil {
		return err
	}
	t.server.Kill()
	begin := time.Now()
	_, err := timeStart(ctx, t.server, t.server.Program)
	took := time.Since(begin)
	if err == nil {
		err = t.expectNoChildren(ctx)
	}
	t.addRow(ctx, "Restarting after that and kill -9", nil, took, err)
	return err
}

func (t *trial) expectNoChildren(ctx context.Context) error {
	conn, err := t.open(ctx)
	if err != nil {
		return err
	}
	return expectCount(conn, protocol.OpGetAllChildrenNumber, sharedPath, 0)
}

func (t *trial) wide(ctx context.Context) error {
	count, label := t.sized(1_000_000, "Creating %s children of one parent")
	if err := t.step(ctx, label, func() error { return t.createChildren(count, protocol.Persistent) }); err != nil {
		return err
	}
	return t.step(ctx, "Listing them ten times", func() error {
		return inParallel(10, 1, func(int) error { return expectCount(t.admin, protocol.OpGetChildren, sharedPath, count) })
	})
}

func (t *trial) deep(ctx context.Context) error {
	const level = "/d"
	depth, label := t.sized(5000, "Creating, counting and deleting a path %s levels deep")
	return t.step(ctx, label, func() error {
		err := pipeline(t.admin, depth, func(i int) protocol.Op { return createOp(strings.Repeat(level, i+1), protocol.Persistent) })
		if err != nil {
			return err
		}
		if err := expectCount(t.admin, protocol.OpGetAllChildrenNumber, level, depth-1); err != nil {
			return err
		}
		return pipeline(t.admin, depth, func(i int) protocol.Op { return deleteOp(strings.Repeat(level, depth-i)) })
	})
}

func (t *trial) huge(ctx context.Context) error {
	count, label := t.sized(10_000_000, "Creating %s znodes of 100 bytes")
	tree := &bench.Tree{Servers: []string{t.server.Addr}, Znodes: count, Size: largeZnodeSize}
	if err := t.step(ctx, label, func() error { return tree.Create(ctx) }); err != nil {
		return err
	}
	conn, err := t.open(ctx)
	if err != nil {
		return err
	}
	reply, err := conn.Do(getOp("/", false))
	if err != nil {
		return err
	}
	return t.step(ctx, "Setting them all, until a snapshot of them all is on disk", func() error {
		for passes := 1; ; passes++ {
			if err := tree.Overwrite(ctx); err != nil {
				return err
			}
			if newest, err := newestSnapshot(t.server); err != nil || newest >= int64(reply.Zxid) {
				t.note = bench.FormatCount(float64(passes*count)) + " writes"
				return err
			}
		}
	})
}
