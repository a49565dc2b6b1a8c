package workload

import (
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

const (
	groupCount    = 32
	stepsPerGroup = 100
)

// groups are the registers, or the sets of accounts. All clients use one at a
// time and soon move on, so each collects few writes of unknown outcome, which
// are what make a history hard to check.
type groups struct {
	root  string
	size  int
	steps atomic.Int64
}

func (g *groups) name(i int64) string { return fmt.Sprint(g.root, "/", i%groupCount) }

func (g *groups) current() string { return g.name(g.steps.Add(1) / stepsPerGroup) }

func (g *groups) znodes() (all []string) {
	for i := range int64(groupCount) {
		for cell := range g.size {
			all = append(all, check.CellPath(g.name(i), cell))
		}
	}
	return all
}

func (g *groups) read(c *client) { c.readCells(g.current(), c.random.Perm(g.size)) }

// update sets a register, mostly by compare-and-set.
func (g *groups) update(c *client) {
	group, cell := g.current(), history.Cell{Version: -1}
	if c.random.IntN(3) > 0 {
		seen := c.readCells(group, []int{0})
		if seen == nil {
			return
		}
		cell = seen[0]
	}
	cell.Value = c.unique()
	op := c.begin(history.Write, group)
	op.Cells = []history.Cell{cell}
	stat, err := c.Set(check.CellPath(group, 0), fmt.Append(nil, cell.Value), cell.Version)
	if err == nil {
		op.Version = stat.Version
	}
	c.end(op, err)
}

// transfer moves an amount between two accounts, unless either has changed.
func (g *groups) transfer(c *client) {
	group := g.current()
	cells := c.readCells(group, c.random.Perm(g.size)[:2])
	if cells == nil {
		return
	}
	amount := 1 + c.random.IntN(20)
	cells[0].Value -= amount
	cells[1].Value += amount
	var sets []any
	for _, cell := range cells {
		sets = append(sets, &zk.SetDataRequest{Path: check.CellPath(group, cell.Index), Data: fmt.Append(nil, cell.Value), Version: cell.Version})
	}
	op := c.begin(history.Write, group)
	op.Cells = cells
	results, err := c.Multi(sets...)
	if err == nil {
		op.Version = results[0].Stat.Version
	}
	c.end(op, err)
}

// readCells syncs and then reads. Each read counts from the start of the sync.
// It returns nil unless all succeed.
func (c *client) readCells(group string, indexes []int) (cells []history.Cell) {
	op := c.begin(history.Read, group)
	if _, err := c.Sync(group); err != nil {
		c.end(op, err)
		return nil
	}
	for _, i := range indexes {
		cell, err := c.readCell(group, i)
		op.Cells = []history.Cell{cell}
		if !c.end(op, err) {
			return nil
		}
		cells = append(cells, cell)
	}
	return cells
}

func (c *client) readCell(group string, index int) (history.Cell, error) {
	data, stat, err := c.Get(check.CellPath(group, index))
	if err != nil {
		return history.Cell{}, err
	}
	value, err := strconv.Atoi(string(data))
	return history.Cell{Index: index, Value: value, Version: stat.Version}, err
}
