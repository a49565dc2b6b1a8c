package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

const (
	lockLine     = "/lock/line"
	lockResource = "/lock/resource"
)

// contend follows the lock recipe. A place's sequence number is its fencing token.
func contend(ctx context.Context, c *client) {
	for c.ready(ctx) {
		op := c.begin(history.Acquire, lockLine)
		prefix := fmt.Sprintf("%s/%x-", lockLine, c.session.id)
		place, err := c.create(prefix, "", zk.FlagEphemeralSequential)
		if err == nil {
			op.Path, op.Number = place, check.Sequence(place)
			err = c.awaitTurn(ctx, prefix, place)
		}
		if ctx.Err() == nil && c.end(op, err) {
			c.writeGuarded(place)
			c.load.pacer.wait(ctx)
			c.writeGuarded(place)
			_ = c.Delete(place, -1) // or else the next awaitTurn does
		}
	}
}

func (c *client) awaitTurn(ctx context.Context, prefix, place string) error {
	for ctx.Err() == nil {
		line, err := c.children(lockLine)
		if err != nil {
			return err
		}
		slices.SortFunc(line, func(a, b string) int { return cmp.Compare(check.Sequence(a), check.Sequence(b)) })
		i := slices.Index(line, place)
		if i < 0 {
			return zk.ErrSessionExpired
		}
		if i == 0 {
			return nil
		}
		// A lost reply can leave this session an older place, which blocks the line.
		if left := slices.IndexFunc(line[:i], func(p string) bool { return strings.HasPrefix(p, prefix) }); left >= 0 {
			_ = c.Delete(line[left], -1) // the next list shows whether it worked
		} else if err := c.awaitChange(ctx, line[i-1]); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *client) awaitChange(ctx context.Context, path string) error {
	if err := c.keepWatching(); err != nil {
		return err
	}
	_, _, changed, err := c.GetW(path)
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	} else if err != nil {
		return err
	}
	select {
	case event := <-changed:
		return event.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *client) writeGuarded(place string) {
	op := c.begin(history.Write, lockResource)
	op.Number = check.Sequence(place)
	results, err := c.Multi(
		&zk.CheckVersionRequest{Path: place, Version: 0},
		&zk.SetDataRequest{Path: lockResource, Data: fmt.Append(nil, op.Number), Version: -1})
	if err == nil {
		op.Version = results[1].Stat.Version
	}
	c.end(op, err)
}
