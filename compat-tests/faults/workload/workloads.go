// Package workload drives an ensemble with paced clients and records what they see.
package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

const beatsPerMove = 20

type workload struct {
	name string
	// znodes are created first, in order, after the root named for the workload.
	znodes []string
	// roles has one entry for each client.
	roles []role
	check check.Checker
}

// A role is all that one client does. It returns when the context ends.
type role func(context.Context, *client)

func workloads() []workload {
	register, transfer := &groups{root: "/register", size: 1}, &groups{root: "/transfer", size: check.Accounts}
	return []workload{
		{"register", register.znodes(), []role{
			steps(register.read), steps(register.read), steps(register.update), steps(register.update), steps(register.update),
		}, check.Linearizable},
		{"transfer", transfer.znodes(), []role{steps(transfer.read), steps(transfer.transfer), steps(transfer.transfer)}, check.Transfers},
		{"set", nil, []role{steps(useSet), steps(useSet)}, check.Set},
		{"ids", nil, []role{steps(takeID), steps(takeID)}, check.IDs},
		{"lock", []string{lockLine, lockResource}, []role{contend, contend, contend}, check.Lock},
		{"queue", nil, []role{steps(enqueue), steps(dequeue), steps(dequeue)}, check.Queue},
		{"cache", nil, []role{steps(changeCached), steps(changeCached), keepCache, keepCache}, check.Cache},
		{"order", []string{check.SharedZnode}, []role{pipeline, pipeline}, check.Order},
		{"ephemerals", nil, []role{ownEphemerals, ownEphemerals, steps(listEphemerals)}, check.Ephemerals},
	}
}

// Names lists every workload.
func Names() (names []string) {
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	return names
}

// Check judges a whole history against the final tree.
func (l *Load) Check(ops []history.Op, final history.Tree) error {
	errs := []error{check.Answers(ops)}
	for _, w := range l.workloads {
		own := slices.DeleteFunc(slices.Clone(ops), func(op history.Op) bool { return op.Workload != w.name })
		if err := w.check(own, final); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", w.name, err))
		}
	}
	return errors.Join(errs...)
}

// steps makes a role that does one thing at each beat.
func steps(step func(*client)) role {
	return func(ctx context.Context, c *client) {
		for c.ready(ctx) {
			step(c)
		}
	}
}

// ready waits for the next beat and a session, and reports whether to go on.
func (c *client) ready(ctx context.Context) bool {
	// Otherwise all clients would gather on the servers that faults have spared.
	if c.session != nil && c.random.IntN(beatsPerMove) == 0 {
		c.move()
	}
	c.load.pacer.wait(ctx)
	c.connect(ctx)
	return ctx.Err() == nil
}
