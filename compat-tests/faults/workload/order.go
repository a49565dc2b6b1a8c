package workload

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

// pipeline sends runs of reads and writes without waiting for the replies.
func pipeline(ctx context.Context, c *client) {
	var made string
	for c.ready(ctx) {
		own := fmt.Sprintf("/order/%x", c.session.id)
		if made != own {
			if _, err := c.create(own, "0", 0); outcome(err) == history.Unknown {
				continue
			}
			made = own
		}
		var run sync.WaitGroup
		for range 1 + c.random.IntN(6) {
			op := c.begin([]string{history.Read, history.Write}[c.random.IntN(2)], []string{own, own, check.SharedZnode}[c.random.IntN(3)])
			op.Number = int64(c.unique())
			c.send(&run, op)
		}
		run.Wait()
	}
}

// send returns once a request is on the wire or has failed. go-zookeeper's calls
// all block, so each gets a goroutine.
func (c *client) send(run *sync.WaitGroup, op history.Op) {
	select {
	case <-c.sent:
	default:
	}
	done := make(chan struct{})
	run.Go(func() {
		defer close(done)
		err := c.readOrWrite(&op)
		c.end(op, err)
	})
	select {
	case <-c.sent:
	case <-done:
	}
}

func (c *client) readOrWrite(op *history.Op) error {
	if op.Kind == history.Write {
		stat, err := c.Set(op.Path, fmt.Append(nil, op.Number), -1)
		if err == nil {
			op.Zxid = stat.Mzxid
		}
		return err
	}
	data, stat, err := c.Get(op.Path)
	if err == nil {
		op.Zxid = stat.Mzxid
		op.Number, err = strconv.ParseInt(string(data), 10, 64)
	}
	return err
}
