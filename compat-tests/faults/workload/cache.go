package workload

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

// With this many znodes each changes seldom, so the next change does not soon
// hide a lost event.
const cachedZnodes = 24

func (c *client) anyCached() string {
	return fmt.Sprint(check.CacheRoot, "/", c.random.IntN(cachedZnodes))
}

func changeCached(c *client) {
	kinds := []string{history.Create, history.Create, history.Write, history.Write, history.Delete}
	op := c.begin(kinds[c.random.IntN(len(kinds))], c.anyCached())
	op.Value = fmt.Sprint(c.unique())
	var err error
	switch op.Kind {
	case history.Create:
		_, err = c.create(op.Path, op.Value, 0)
	case history.Write:
		_, err = c.Set(op.Path, []byte(op.Value), -1)
	default:
		err = c.Delete(op.Path, -1)
	}
	c.end(op, err)
}

// A cache reads a znode again only when its watch fires. It lasts one session.
type cache struct {
	*session
	tree    history.Tree
	listed  <-chan zk.Event
	watches map[string]<-chan zk.Event // nil for a znode that is due to be read
}

func keepCache(ctx context.Context, c *client) {
	c.readOnly = true
	var kept cache
	for c.ready(ctx) {
		if kept.refresh(c.session) == nil {
			kept.audit(c)
		}
	}
	c.load.awaitingQuiet.Add(1)
	<-c.load.quiet.Done()
	for c.connect(c.load.aborted); c.load.aborted.Err() == nil; c.connect(c.load.aborted) {
		// Every event comes before the reply to a later write.
		op := c.begin(history.View, check.CacheRoot)
		if c.catchUp() == nil && kept.refresh(c.session) == nil && !c.ended.Load() {
			op.Tree = kept.tree
			c.end(op, nil)
			return
		}
	}
}

func fired(watch <-chan zk.Event) bool { return watch == nil || len(watch) > 0 }

func (k *cache) refresh(s *session) error {
	if k.session != s {
		*k = cache{session: s, tree: history.Tree{}, watches: map[string]<-chan zk.Event{}}
	}
	if err := k.keepWatching(); err != nil {
		return err
	}
	if fired(k.listed) {
		names, _, watch, err := k.ChildrenW(check.CacheRoot)
		if err != nil {
			return err
		}
		k.listed = watch
		for _, path := range paths(check.CacheRoot, names) {
			if _, known := k.watches[path]; !known {
				k.watches[path] = nil
			}
		}
	}
	for path, watch := range k.watches {
		if !fired(watch) {
			continue
		}
		data, stat, watch, err := k.GetW(path)
		switch {
		case err == nil:
			k.tree[path], k.watches[path] = history.Znode{Data: string(data), Stat: *stat}, watch
		case errors.Is(err, zk.ErrNoNode):
			delete(k.tree, path)
			delete(k.watches, path)
		default:
			return err
		}
	}
	return nil
}

// audit reads a znode past the cache. If it differs, a watch must have fired.
func (k *cache) audit(c *client) {
	op := c.begin(history.Audit, c.anyCached())
	_, stat, err := c.Exists(op.Path)
	watch, known := k.watches[op.Path]
	if !known {
		watch = k.listed
	}
	if err == nil && !fired(watch) {
		op.Zxid, op.Number = stat.Mzxid, k.tree[op.Path].Stat.Mzxid
		c.end(op, nil)
	}
}
