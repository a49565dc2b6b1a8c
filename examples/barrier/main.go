// Barrier waits until COUNT live processes have reached the same round.
//
//	barrier ROUND COUNT
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gozk/gozk/examples/session"
)

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		if len(args) != 2 {
			return errors.New("usage: barrier ROUND COUNT")
		}
		count, err := strconv.Atoi(args[1])
		if err == nil {
			err = await(c, "/barrier/"+args[0], count)
		}
		if err == nil {
			fmt.Println("passed")
		}
		return err
	})
}

func await(c *session.Conn, round string, count int) error {
	if err := c.Ensure(round); err != nil {
		return err
	}
	me := round + "/" + rand.Text()
	return c.Until(func(context.Context) (bool, error) {
		if _, _, err := c.Claim(me, ""); err != nil {
			return false, err
		}
		arrived, _, _, err := c.ChildrenW(round)
		if err != nil || len(arrived) < count && !slices.Contains(arrived, "open") {
			return false, err
		}
		// The count falls as the first ones leave, so one who was disconnected
		// needs a mark that lasts.
		return true, c.Ensure(round + "/open")
	})
}
