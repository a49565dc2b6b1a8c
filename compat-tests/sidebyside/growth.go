package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	growthFactor, growthAllowed = 10, 12
	growthWatchers              = 100
)

// A growable puts n things on a subject. It returns what takes them away again, which is timed too.
type growable struct {
	name, label string
	full        int
	add         func(s *subject, ctx context.Context, n int) (remove func() error, err error)
}

func growables() []growable {
	return []growable{
		{"growth-znodes", "znodes are created and deleted", 1_000_000, (*subject).addZnodes},
		{"growth-watches", "watches are set and fired", 1_000_000, (*subject).addWatches},
		{"growth-sessions", "sessions with an ephemeral are opened and closed", crowdSize, (*subject).addSessions},
	}
}

// growth checks on the first program that ten times as much costs at most twelve times as much.
func (c *comparison) growth(ctx context.Context) (*table, error) {
	t := &table{
		fmt.Sprintf("%v, with %d times as much; the goal is at most %dx", c.programs[0], growthFactor, growthAllowed),
		[][]string{{"Work", "Servers", "Time for a tenth", "For all", "Growth", "Added memory for a tenth", "For all", "Growth"}},
	}
	for _, servers := range c.servers {
		for _, g := range growables() {
			if !c.rows.MatchString(g.name) {
				continue
			}
			tenth := c.scaled(g.full / growthFactor)
			// The small size is quick and noisy, so only it is repeated.
			small, err := c.costsOf(ctx, g, servers, tenth, c.rounds)
			if err != nil {
				return t, fmt.Errorf("%s: %w", g.name, err)
			}
			large, err := c.costsOf(ctx, g, servers, growthFactor*tenth, 1)
			if err != nil {
				return t, fmt.Errorf("%s: %w", g.name, err)
			}
			cells := []string{count(growthFactor*tenth) + " " + g.label, count(servers)}
			for i, format := range []func(float64) string{formatTime, formatMemory} {
				a, b := small[i].median(), large[i].median()
				verdict := formatRatio(b / a)
				if b/a > growthAllowed {
					verdict = "**" + verdict + "**"
				}
				cells = append(cells, format(a), format(b), verdict)
			}
			t.rows = append(t.rows, cells)
		}
	}
	return t, nil
}

// costsOf returns samples of the time and the added memory, each from new servers.
func (c *comparison) costsOf(ctx context.Context, g growable, servers, n, rounds int) (costs [2]samples, err error) {
	err = inParallel(rounds, 1, func(int) error {
		v := &venue{comparison: c, size: servers}
		defer v.close()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		s, err := v.startSubject(ctx, c.programs[0])
		if err != nil {
			return err
		}
		idle, idleErr := s.memory()
		begin := time.Now()
		remove, err := g.add(s, ctx, n)
		adding := time.Since(begin)
		full, fullErr := s.memory()
		if err = cmp.Or(err, idleErr, fullErr); err != nil {
			return err
		}
		removing, err := timed(remove)
		status("%s, %s: %v and %v, %s", g.name, count(n), adding, removing, formatMemory(full-idle))
		costs[0], costs[1] = append(costs[0], float64(adding+removing)), append(costs[1], full-idle)
		return err
	})
	return costs, err
}

// memory is resident, in all of the servers.
func (s *subject) memory() (total float64, err error) {
	for _, m := range s.cluster.Members {
		resident, err := m.ResidentBytes()
		if err != nil {
			return 0, err
		}
		total += float64(resident)
	}
	return total, nil
}

func (s *subject) addZnodes(ctx context.Context, n int) (func() error, error) {
	tree, err := s.tree(ctx, treeShape{znodes: n, size: largeZnodeSize})
	return func() error { return tree.Remove(ctx) }, err
}

func (s *subject) addWatches(ctx context.Context, n int) (func() error, error) {
	conns, err := s.gather(ctx, 1+growthWatchers)
	if err != nil {
		return nil, err
	}
	writer, watchers, znodes := conns[0], conns[1:], max(1, n/growthWatchers)
	if err := pipeline(writer, znodes, func(i int) protocol.Op { return createOp(childOf("", i), protocol.Persistent) }); err != nil {
		return nil, err
	}
	err = watchers.each(func(conn *client.Conn) error {
		return cmp.Or(do(conn, syncOp()), pipeline(conn, znodes, func(i int) protocol.Op { return getOp(childOf("", i), true) }))
	})
	return func() error {
		return inParallel(len(conns), len(conns), func(who int) (err error) {
			if conns[who] == writer {
				return pipeline(writer, znodes, func(i int) protocol.Op { return setOp(childOf("", i), nil) })
			}
			for i := 0; i < znodes && err == nil; i++ {
				err = hear(conns[who], protocol.EventDataChanged, childOf("", i))
			}
			return err
		})
	}, err
}

func (s *subject) addSessions(ctx context.Context, n int) (func() error, error) {
	conns, err := s.gather(ctx, n)
	if err != nil {
		return nil, err
	}
	return conns.leave, conns.each(func(conn *client.Conn) error { return do(conn, createOp("/member-", protocol.EphemeralSequential)) })
}
