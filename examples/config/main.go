// Config pushes a setting to every process that watches it.
//
//	config watch
//	config set 'level=debug'
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/examples/session"
)

const setting = "/config/app"

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		switch {
		case len(args) == 1 && args[0] == "watch":
			return watch(c)
		case len(args) == 2 && args[0] == "set":
			return set(c, args[1])
		}
		return errors.New("usage: config watch | set VALUE")
	})
}

// watch may skip a value that is soon replaced, but always ends on the latest.
func watch(c *session.Conn) error {
	var applied int64
	return c.Until(func(context.Context) (bool, error) {
		// Unlike GetW, this also watches a znode that is yet to be created.
		if _, _, _, err := c.ExistsW(setting); err != nil {
			return false, err
		}
		value, stat, err := c.Get(setting)
		if errors.Is(err, zk.ErrNoNode) {
			return false, nil
		}
		// A new session may start on a server that lags, so never go back.
		if err == nil && stat.Mzxid > applied && len(value) > 0 {
			applied = stat.Mzxid
			fmt.Printf("using %s\n", value)
		}
		return false, err
	})
}

func set(c *session.Conn, value string) error {
	if err := c.Ensure(setting); err != nil {
		return err
	}
	var before *zk.Stat
	return c.Retry(func() (err error) {
		if before == nil {
			_, stat, err := c.Get(setting)
			if err != nil {
				return err
			}
			before = stat
		}
		// With the version, a repeat cannot undo somebody's later change.
		if _, err = c.Set(setting, []byte(value), before.Version); !errors.Is(err, zk.ErrBadVersion) {
			return err
		}
		current, _, err := c.Get(setting)
		if err == nil && string(current) != value {
			return fmt.Errorf("somebody else has just set %q", current)
		}
		return err
	})
}
