// Lock takes a fair lock, and holds it until a line is typed. Each waiter
// watches only the one before it, so a release wakes one process.
//
//	lock
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/examples/session"
)

const dir = "/lock"

func main() {
	finished := make(chan struct{})
	go func() {
		bufio.NewScanner(os.Stdin).Scan()
		close(finished)
	}()
	session.Main(func(c *session.Conn, _ []string) error {
		return withLock(c, func(held context.Context, fence string) bool {
			// A process can stall past its session. Send the fence with each write
			// to what the lock guards, which must refuse one lower than it has seen.
			fmt.Println("holding", fence)
			select {
			case <-finished:
				return true
			case <-held.Done():
				fmt.Println("paused")
				return false
			}
		})
	})
}

// withLock calls work, which must stop when held ends, until it is done.
func withLock(c *session.Conn, work func(held context.Context, fence string) (done bool)) error {
	if err := c.Ensure(dir); err != nil {
		return err
	}
	id, mine := rand.Text(), ""
	err := c.Until(func(connected context.Context) (bool, error) {
		for {
			line, place, err := join(c, id)
			if err != nil {
				return false, err
			}
			if mine = line[place]; place == 0 {
				return connected.Err() == nil && work(connected, number(mine)), nil
			}
			// The one before us may leave without ever holding the lock, so look again then.
			if _, _, _, err = c.GetW(dir + "/" + line[place-1]); !errors.Is(err, zk.ErrNoNode) {
				return false, err
			}
		}
	})
	if err != nil {
		return err
	}
	return c.Retry(func() error { return session.Except(c.Delete(dir+"/"+mine, -1), zk.ErrNoNode) })
}

// join returns the line and our place in it. It finds our znode by the id in its
// name: a second one, made after a lost reply, would block the line for good.
func join(c *session.Conn, id string) (line []string, place int, err error) {
	for {
		// After a reconnection, this server may not have seen our create yet.
		if _, err = c.Sync(dir); err != nil {
			return nil, 0, err
		}
		if line, _, err = c.Children(dir); err != nil {
			return nil, 0, err
		}
		slices.SortFunc(line, func(a, b string) int { return strings.Compare(number(a), number(b)) })
		if place = slices.IndexFunc(line, func(name string) bool { return strings.HasPrefix(name, id) }); place >= 0 {
			return line, place, nil
		}
		if _, err = c.Create(dir+"/"+id+"-", nil, zk.FlagEphemeralSequential, zk.WorldACL(zk.PermAll)); err != nil {
			return nil, 0, err
		}
	}
}

func number(name string) string {
	_, suffix, _ := strings.Cut(name, "-")
	return suffix
}
