// Queue hands out jobs in order. A job is put in exactly once. It is done at
// least once: if a worker's session ends in the middle, another takes the job.
//
//	queue put JOB...
//	queue work
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/examples/session"
)

const (
	jobs     = "/queue/jobs"
	claims   = "/queue/claims"
	receipts = "/queue/receipts"
)

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		if err := errors.Join(c.Ensure(jobs), c.Ensure(claims), c.Ensure(receipts)); err != nil {
			return err
		}
		switch {
		case len(args) == 1 && args[0] == "work":
			return work(c, func(job []byte) { fmt.Printf("did %s\n", job) })
		case len(args) > 1 && args[0] == "put":
			for _, job := range args[1:] {
				if err := put(c, job); err != nil {
					return err
				}
			}
			return nil
		}
		return errors.New("usage: queue put JOB... | work")
	})
}

// put creates a receipt with the job, which makes a repeat fail. Looking for the
// job itself would not do, since a worker may have finished it already.
func put(c *session.Conn, job string) error {
	receipt, open := receipts+"/"+rand.Text(), zk.WorldACL(zk.PermAll)
	err := c.Retry(func() error {
		_, err := c.Multi(
			&zk.CreateRequest{Path: receipt, Acl: open},
			&zk.CreateRequest{Path: jobs + "/job-", Data: []byte(job), Acl: open, Flags: zk.FlagSequence},
		)
		return session.Except(err, zk.ErrNodeExists)
	})
	if err != nil {
		return err
	}
	return c.Retry(func() error { return session.Except(c.Delete(receipt, -1), zk.ErrNoNode) })
}

func work(c *session.Conn, do func(job []byte)) error {
	var lastDone string
	take := func(name string) error {
		// Another worker's claim is watched too, in case it dies.
		if mine, _, err := c.Claim(claims+"/"+name, ""); !mine {
			return err
		}
		job, _, err := c.Get(jobs + "/" + name)
		if errors.Is(err, zk.ErrNoNode) { // It was finished after we listed it.
			return c.Delete(claims+"/"+name, -1)
		} else if err != nil {
			return err
		}
		if name != lastDone { // Only the delete below may be left to repeat.
			do(job)
			lastDone = name
		}
		_, err = c.Multi(&zk.DeleteRequest{Path: jobs + "/" + name, Version: -1}, &zk.DeleteRequest{Path: claims + "/" + name, Version: -1})
		return err
	}
	return c.Until(func(connected context.Context) (bool, error) {
		names, _, _, err := c.ChildrenW(jobs)
		slices.Sort(names)
		for i := 0; i < len(names) && err == nil && connected.Err() == nil; i++ {
			err = session.Except(take(names[i]), zk.ErrNoNode)
		}
		return false, err
	})
}
