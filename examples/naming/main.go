// Naming gives out names that are unique across machines, and looks them up.
//
//	naming bind db/primary 10.0.0.7:5432
//	naming lookup db/primary
package main

import (
	"errors"
	"fmt"
	"path"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/examples/session"
)

const root = "/names/"

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		switch {
		case len(args) == 3 && args[0] == "bind":
			return bind(c, args[1], args[2])
		case len(args) == 2 && args[0] == "lookup":
			value, err := lookup(c, args[1])
			if err == nil {
				fmt.Println(value)
			}
			return err
		}
		return errors.New("usage: naming bind NAME VALUE | lookup NAME")
	})
}

func bind(c *session.Conn, name, value string) error {
	if err := c.Ensure(path.Dir(root + name)); err != nil {
		return err
	}
	err := c.Retry(func() error {
		_, err := c.Create(root+name, []byte(value), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		return err
	})
	if !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	// It may be our own first try, whose reply was lost.
	bound, err := lookup(c, name)
	if err == nil && bound != value {
		return fmt.Errorf("%s is taken by %q", name, bound)
	}
	return err
}

func lookup(c *session.Conn, name string) (string, error) {
	var value []byte
	err := c.Retry(func() error {
		// Our server may lag behind the one that took the bind.
		_, err := c.Sync(root + name)
		if err == nil {
			value, _, err = c.Get(root + name)
		}
		return err
	})
	return string(value), err
}
