// Election joins a group, follows who is in it, and takes turns to lead it.
//
//	election NAME
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/gozk/gozk/examples/session"
)

const (
	members = "/group/members"
	leader  = "/group/leader"
)

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		if len(args) != 1 {
			return errors.New("usage: election NAME")
		}
		if err := c.Ensure(members); err != nil {
			return err
		}
		go func() {
			if err := belong(c, args[0]); !errors.Is(err, context.Canceled) {
				log.Fatal(err)
			}
		}()
		return campaign(c, args[0])
	})
}

// belong joins again whenever the session is new.
func belong(c *session.Conn, name string) error {
	var known []string
	return c.Until(func(context.Context) (bool, error) {
		if _, _, err := c.Claim(members+"/"+name, ""); err != nil {
			return false, err
		}
		names, _, _, err := c.ChildrenW(members)
		if slices.Sort(names); err == nil && !slices.Equal(names, known) {
			known = names
			fmt.Println("members:", names)
		}
		return false, err
	})
}

func campaign(c *session.Conn, name string) error {
	return c.Until(func(connected context.Context) (bool, error) {
		mine, deposed, err := c.Claim(leader, name)
		if !mine || connected.Err() != nil {
			return false, err
		}
		fmt.Println("leading")
		// Stop when the connection is lost. News of an expiry cannot reach a
		// client that is cut off, and by then another would be leading.
		// A process that stalls can still overlap with the next leader, so guard
		// writes to other systems with a fence, as the lock example does.
		select {
		case <-deposed:
		case <-connected.Done():
		}
		fmt.Println("not leading")
		return false, nil
	})
}
