package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/bench"
)

const (
	neverSlower = "1x"
	usualListed = 1000
)

// groups lists the survey's rows. Trees stay once they are made, so the bulky ones come last,
// and so do the restore and the restart.
func (c *comparison) groups(servers int) []group {
	return []group{
		{
			"requests, sessions and clients",
			slices.Concat(c.limitRows(servers), c.latencyRows("latency", c.usualShape()), c.opcodeRows(), c.sessionRows(), c.clientRows(), c.shapeRows()),
			[]string{"get", "set", "mix", "ephemeral", "multi"},
		},
		{fmt.Sprintf("%s znodes of %d bytes", count(c.largeShape().znodes), largeZnodeSize), c.largeRows(), nil},
	}
}

func count(n int) string { return bench.FormatCount(float64(n)) }

func (o options) scaled(full int) int { return max(1, int(float64(full)*o.scale)) }

func (o options) usualShape() treeShape {
	return treeShape{znodes: o.scaled(o.znodes), size: workloadZnodeSize, listed: usualListed}
}

func (o options) largeShape() treeShape {
	return treeShape{znodes: o.scaled(o.largeZnodes), size: largeZnodeSize}
}

// row measures the load's rate. The remark goes before the workload's title.
func (l load) row(name, remark, goal string) row {
	w, _ := l.find() // run reports it
	return row{name: name, figures: perSecond(remark+w.String(), goal), measure: func(s *subject, ctx context.Context, length time.Duration) ([]float64, error) {
		result, err := s.run(ctx, l, length, 0)
		return []float64{result.Rate()}, err
	}}
}

func (c *comparison) limitRows(servers int) (rows []row) {
	for _, r := range throughputRows() {
		goal := r.standaloneGoal
		if servers > 1 {
			goal = r.ensembleGoal
		}
		rows = append(rows, load{r.workload, c.usualShape(), r.unpipelined, 1}.row("limit-"+r.name, "", goal))
	}
	rows = append(rows, row{
		name: "limit-sessions", figures: perSecond(fmt.Sprintf("sessions opened and closed, %d at once", sessionOpeners), "1.5x"),
		measure: (*subject).sessionRate,
	})
	for i := range rows {
		rows[i].limit = true
	}
	return rows
}

func (c *comparison) opcodeRows() (rows []row) {
	for _, w := range bench.OpcodeWorkloads() {
		rows = append(rows, load{workload: w.Name, shape: c.usualShape()}.row("op-"+w.Name, "", neverSlower))
	}
	return append(rows, row{name: "op-reconfig", figures: timeOf("reconfig to the same members", neverSlower), measure: job((*subject).reconfig).measure, quorum: true})
}

func (c *comparison) sessionRows() (rows []row) {
	for _, connections := range []int{1, 100, 1000, 10_000} {
		r := load{"mix", c.usualShape(), c.scaled(connections), 1}.row(fmt.Sprint("connections-", connections), "", "1.5x")
		if connections > 1000 {
			r.once, r.stretch, r.limit = true, 5, true
		}
		rows = append(rows, r)
	}
	many := count(c.scaled(crowdSize))
	return append(rows,
		row{name: "fan-out", figures: timeOf("one change fires "+many+" watches", "1.5x"), measure: job((*subject).fanOut).measure, once: true},
		row{
			name: "recursive", measure: job((*subject).recursiveWatches).measure,
			figures: timeOf(fmt.Sprintf("%d recursive watchers hear %s creates", recursiveWatchers, count(c.scaled(recursiveCreates))), "1.5x"),
		},
		row{name: "expiry", figures: timeOf(many+" sessions expire, from their timeout", neverSlower), measure: job((*subject).expiry).measure, once: true},
		row{name: "sweep-ttl", figures: timeOf(many+" TTL znodes are cleaned up", neverSlower), measure: job((*subject).sweepTTLs).measure, once: true},
		row{name: "sweep-containers", figures: timeOf(many+" containers are cleaned up", neverSlower), measure: job((*subject).sweepContainers).measure, once: true},
	)
}

func (c *comparison) clientRows() []row {
	return []row{
		{name: "go-get", figures: perSecond("go-zookeeper: Get, 8 x 16", neverSlower), measure: goClientRate(goGet)},
		{name: "go-set", figures: perSecond("go-zookeeper: Set, 8 x 16", neverSlower), measure: goClientRate(goSet)},
		{name: "java-get", figures: perSecond("Java client: getData, 8 x 64", neverSlower), measure: javaRate("get"), stretch: 3},
		{name: "java-set", figures: perSecond("Java client: setData, 8 x 64", neverSlower), measure: javaRate("set"), stretch: 2},
		{name: "java-lock", figures: perSecond(fmt.Sprintf("Curator: lock hand-offs among %d", c.lockWaiters()), "1.5x"), measure: javaRate("lock"), stretch: 3},
	}
}

func (c *comparison) shapeRows() (rows []row) {
	getAndSet := func(name, remark string, l load) {
		for _, l.workload = range []string{"get", "set"} {
			rows = append(rows, l.row(name+"-"+l.workload, remark, neverSlower))
		}
	}
	getAndSet("hot-key", "one hot key: ", load{shape: treeShape{znodes: 1, size: workloadZnodeSize}})
	getAndSet("small-tree", "1,000 znodes: ", load{shape: treeShape{znodes: 1000, size: workloadZnodeSize}})
	getAndSet("deep", "100 levels deep: ", load{shape: treeShape{znodes: c.scaled(1000), size: workloadZnodeSize, depth: 100}})
	getAndSet("acl", "with a digest ACL: ", load{shape: treeShape{znodes: c.scaled(2000), size: workloadZnodeSize, restriction: byACL}})
	getAndSet("quota", "under a hard quota: ", load{shape: treeShape{znodes: c.scaled(2000), size: workloadZnodeSize, restriction: byQuota}})
	hundred, wide := treeShape{znodes: c.scaled(2000), size: workloadZnodeSize, listed: 100}, treeShape{znodes: 1, listed: c.scaled(30_000)}
	rows = append(rows,
		load{workload: "list-changing", shape: c.usualShape()}.row("list-changing", "1,000 children: ", neverSlower),
		load{workload: "mix-raftkeeper", shape: hundred}.row("raftkeeper", "", neverSlower),
		load{"list2", wide, 4, 1}.row("wide-list", count(wide.listed)+" children: ", neverSlower),
		load{"list-changing", wide, 4, 1}.row("wide-list-changing", count(wide.listed)+" children: ", neverSlower),
	)
	for i, workload := range []string{"set", "mix-20", "mix-40", "mix-60", "mix-80", "get"} {
		rows = append(rows, load{workload: workload, shape: treeShape{znodes: c.scaled(2000), size: 1024}}.row(fmt.Sprint("paper-", 20*i), "1 KB: ", neverSlower))
	}
	getAndSet("value-0", "0 bytes: ", load{shape: treeShape{znodes: c.scaled(2000), size: 0}})
	getAndSet("value-16k", "16 KB: ", load{shape: treeShape{znodes: c.scaled(500), size: 16_000}, connections: 16, inFlight: 16})
	getAndSet("value-1m", "1 MB: ", load{shape: treeShape{znodes: c.scaled(16), size: megabyte}, connections: 4, inFlight: 2})
	return rows
}

func (c *comparison) largeRows() []row {
	shape := c.largeShape()
	remark := count(shape.znodes) + " znodes: "
	onLarge := func(name, label string, j job) row {
		return row{name: "large-" + name, figures: timeOf(remark+label, neverSlower), once: true,
			measure: func(s *subject, ctx context.Context, _ time.Duration) ([]float64, error) {
				if _, err := s.tree(ctx, shape); err != nil {
					return nil, err
				}
				return j.measure(s, ctx, 0)
			}}
	}
	catchUp := onLarge("catch-up", "a follower catches up on "+count(c.scaled(missedWrites))+" writes", (*subject).catchUp)
	catchUp.quorum = true
	return slices.Concat([]row{
		{name: "large-create", figures: timeOf(remark+"creating them under one parent", neverSlower), measure: job((*subject).createLarge).measure, once: true},
		load{workload: "get", shape: shape}.row("large-get", remark, neverSlower),
		load{workload: "set", shape: shape}.row("large-set", remark, neverSlower),
	}, c.latencyRows("large-latency", shape), []row{
		onLarge("snapshot", "snapshot", (*subject).snapshot),
		onLarge("backup", "backup over HTTP", (*subject).backup),
		catchUp,
		onLarge("restore", "restore over HTTP", (*subject).restore),
		onLarge("restart", "restart of every server, after SIGTERM", (*subject).restart),
	})
}

func (c *comparison) latencyRows(name string, shape treeShape) []row {
	label := " at half of Apache's peak, with snapshots of " + count(shape.znodes) + " znodes"
	return []row{{
		name: name, figures: slices.Concat(timeOf("p99"+label, "3x"), timeOf("p99.9"+label, "3x")), stretch: 10,
		measure: func(s *subject, ctx context.Context, length time.Duration) ([]float64, error) {
			return s.fixedRate(ctx, load{workload: "mix", shape: shape}, length)
		},
	}}
}
