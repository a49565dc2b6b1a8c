package workload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/compat-tests/faults/history"
)

const inspectionTimeout = 30 * time.Second

// inspect runs work in a session of its own, outside the history.
func (l *Load) inspect(servers []string, work func(*client) error) error {
	s, err := newSession(servers, inspectionTimeout)
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(l.aborted, inspectionTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, s.Close)()
	return work(&client{session: s, load: l})
}

// findEphemeral fails while any client's session is open.
func (c *client) findEphemeral() error {
	if err := c.catchUp(); err != nil {
		return err
	}
	for _, parent := range []string{sessionsRoot, ephemeralsRoot} {
		left, err := c.children(parent)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
		if len(left) > 0 {
			return fmt.Errorf("the ephemeral %s outlives its client", left[0])
		}
	}
	return nil
}

// Tree reads the workloads' znodes from one server.
func (l *Load) Tree(server string) (history.Tree, error) {
	tree := history.Tree{}
	return tree, l.inspect([]string{server}, func(c *client) error {
		var level []string
		for _, w := range l.workloads {
			level = append(level, "/"+w.name)
		}
		err := c.catchUp()
		for err == nil && len(level) > 0 {
			level, err = c.readInto(tree, level)
		}
		return err
	})
}

// readInto reads znodes, many at a time, and returns their children.
func (c *client) readInto(tree history.Tree, znodes []string) (below []string, err error) {
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(64)
	for _, path := range znodes {
		reads.Go(func() error {
			data, stat, err := c.Get(path)
			if err != nil {
				return fmt.Errorf("reading %s: %w", path, err)
			}
			var children []string
			if stat.NumChildren > 0 {
				children, err = c.children(path)
			}
			mu.Lock()
			defer mu.Unlock()
			tree[path], below = history.Znode{Data: string(data), Stat: *stat}, append(below, children...)
			return err
		})
	}
	err = reads.Wait()
	return below, err
}
