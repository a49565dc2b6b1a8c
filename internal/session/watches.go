package session

import (
	"github.com/gozk/gozk/internal/watch"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// changeWatch handles addWatch, checkWatches and removeWatches.
func (c *Conn) changeWatch(b []byte, op *protocol.Op) ([]byte, protocol.Code) {
	kinds := []watch.Kinds{0, watch.Children, watch.Data, watch.Any, watch.Persistent, watch.Recursive}
	if op.Code == protocol.OpAddWatch {
		kinds = []watch.Kinds{watch.Persistent, watch.Recursive}
	}
	switch {
	case op.WatchKind < 0 || int(op.WatchKind) >= len(kinds) || kinds[op.WatchKind] == 0:
		return b, protocol.ErrMarshalling
	case op.Code == protocol.OpAddWatch:
		c.hub.watches.Add(&c.watcher, op.Path, kinds[op.WatchKind])
		return jute.AppendInt32(b, int32(protocol.OK)), protocol.OK
	case c.hub.watches.Match(&c.watcher, op.Path, kinds[op.WatchKind], op.Code == protocol.OpRemoveWatches):
		return b, protocol.OK
	default:
		return b, protocol.ErrNoWatcher
	}
}

// setWatches restores the watches of a reconnected client, and fires the
// one-shots whose change it missed.
func (c *Conn) setWatches(op protocol.Opcode, d *jute.Decoder) protocol.Code {
	seen := protocol.Zxid(d.Int64())
	lists := []watchList{
		{kind: watch.Data, awaited: protocol.EventDataChanged},
		{kind: watch.Data, awaited: protocol.EventCreated},
		{kind: watch.Children, awaited: protocol.EventChildrenChanged},
	}
	if op == protocol.OpSetWatches2 {
		lists = append(lists, watchList{kind: watch.Persistent}, watchList{kind: watch.Recursive})
	}
	for i := range lists {
		count := *d
		lists[i].null, lists[i].paths = count.Int32() == -1, d.Buffers()
	}
	if d.Err() != nil {
		return protocol.ErrMarshalling
	}
	// Like ZooKeeper, stop at a null and keep the watches before it.
	for _, list := range lists {
		if list.null {
			return protocol.ErrMarshalling
		}
		c.run += len(list.paths)
		for i, path := range list.paths {
			if i%readAhead == 0 {
				c.hub.State.Tree.Prefetch(list.paths[i:min(i+readAhead, len(list.paths))], false)
			}
			switch {
			case list.awaited == 0:
				c.hub.watches.Add(&c.watcher, path, list.kind)
			case path == nil:
				return protocol.ErrMarshalling
			default:
				c.restoreWatch(path, list.kind, list.awaited, seen)
			}
		}
	}
	return protocol.OK
}

// A watchList is one of the vectors of a setWatches request.
type watchList struct {
	kind    watch.Kinds
	awaited protocol.EventType // by one-shot watches
	paths   [][]byte
	null    bool
}

// restoreWatch sets a one-shot watch again, unless the event that it waits for
// has happened since the zxid seen.
func (c *Conn) restoreWatch(path []byte, kind watch.Kinds, awaited protocol.EventType, seen protocol.Zxid) {
	tree := c.hub.State.Tree
	node, found := tree.Find(path)
	switch {
	case !found && awaited != protocol.EventCreated:
		c.sendEvent(protocol.NoZxid, protocol.EventDeleted, path)
	case !found,
		awaited == protocol.EventDataChanged && node.Stat().Mzxid <= seen,
		awaited == protocol.EventChildrenChanged && node.Stat().Pzxid <= seen:
		c.hub.watches.Add(&c.watcher, path, kind)
	case c.allowed(node.ACL(), protocol.PermRead):
		c.sendEvent(protocol.NoZxid, awaited, path)
	}
}
