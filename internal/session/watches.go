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
	case op.Path == nil || op.WatchKind < 0 || int(op.WatchKind) >= len(kinds) || kinds[op.WatchKind] == 0:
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
	data, absent, children := d.Buffers(), d.Buffers(), d.Buffers()
	var persistent, recursive [][]byte
	if op == protocol.OpSetWatches2 {
		persistent, recursive = d.Buffers(), d.Buffers()
	}
	if d.Err() != nil {
		return protocol.ErrMarshalling
	}
	for _, path := range data {
		c.restoreWatch(path, watch.Data, protocol.EventDataChanged, seen)
	}
	for _, path := range absent {
		c.restoreWatch(path, watch.Data, protocol.EventCreated, seen)
	}
	for _, path := range children {
		c.restoreWatch(path, watch.Children, protocol.EventChildrenChanged, seen)
	}
	for _, path := range persistent {
		c.hub.watches.Add(&c.watcher, path, watch.Persistent)
	}
	for _, path := range recursive {
		c.hub.watches.Add(&c.watcher, path, watch.Recursive)
	}
	return protocol.OK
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
	case tree.Allows(node.ACL(), protocol.PermRead, c.who):
		c.sendEvent(protocol.NoZxid, awaited, path)
	}
}
