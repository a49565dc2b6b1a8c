package workload

import (
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

const queueRoot = "/queue"

func useSet(c *client) {
	if c.random.IntN(30) == 0 {
		c.listLatest(check.SetRoot)
		return
	}
	op := c.begin(history.Create, fmt.Sprint(check.SetRoot, "/", c.unique()))
	_, err := c.create(op.Path, "", 0)
	c.end(op, err)
}

func takeID(c *client) { c.appendTo(check.IDRoot) }

func enqueue(c *client) { c.appendTo(queueRoot) }

func (c *client) appendTo(parent string) {
	op := c.begin(history.Create, "")
	op.Value = fmt.Sprint(c.unique())
	var err error
	op.Path, err = c.create(parent+"/n-", op.Value, zk.FlagSequence)
	c.end(op, err)
}

func dequeue(c *client) {
	items, err := c.children(queueRoot)
	if err != nil || len(items) == 0 {
		return
	}
	data, _, err := c.Get(items[0])
	if err != nil {
		return
	}
	op := c.begin(history.Delete, items[0])
	op.Value = string(data)
	c.end(op, c.Delete(op.Path, -1))
}
