package datatree

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Load builds the tree at zxid from a snapshot's sessions, ACL cache and znodes.
//
// A snapshot from Apache ZooKeeper is fuzzy: the tree is right only once the
// transactions after zxid are applied. Until they repair it, a znode whose ACL is
// missing from the cache grants nothing.
func Load(d *jute.Decoder, zxid protocol.Zxid, o Options) (*Tree, error) {
	t := newBare(o)
	l := loader{tree: t, acls: map[int64]protocol.EncodedACL{}, openACL: []byte(encodedOpenACL), closedACL: worldACL(0)}
	err := parseSnapshot(d, &l)
	if err == nil && t.store.Len() == 0 {
		err = errors.New("the snapshot has no root znode")
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.zxid = zxid
	t.addBuiltIns()
	t.recountAllUsage()
	return t, nil
}

// SkipSnapshot consumes what Load would, without building a tree.
func SkipSnapshot(d *jute.Decoder) error { return parseSnapshot(d, skipper{}) }

// loadBatch znodes are decoded at a time, so that their lookups can overlap.
const loadBatch = 32

type snapshotSink interface {
	session(id int64, timeoutMs int32)
	acl(id int64, list []protocol.ACL)
	nodes(batch []snapshotNode) error
}

type snapshotNode struct {
	path, data []byte
	aclID      int64
	meta       nodes.Meta
}

func parseSnapshot(d *jute.Decoder, sink snapshotSink) error {
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		sink.session(d.Int64(), d.Int32())
	}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		sink.acl(d.Int64(), protocol.DecodeACL(d))
	}
	batch := make([]snapshotNode, loadBatch)
	for count := loadBatch; count == loadBatch; {
		for count = 0; count < loadBatch && batch[count].decode(d); {
			count++
		}
		if err := sink.nodes(batch[:count]); err != nil {
			return err
		}
	}
	if d.Err() != nil {
		return fmt.Errorf("reading the snapshot at byte %d: %w", d.Offset(), d.Err())
	}
	return nil
}

// decode reports false at the end of the znodes, and on a failure.
func (n *snapshotNode) decode(d *jute.Decoder) bool {
	if n.path = d.Buffer(); string(n.path) == endOfNodes {
		return false
	}
	m := &n.meta
	n.data, n.aclID = d.Buffer(), d.Int64()
	m.Czxid, m.Mzxid, m.Ctime, m.Mtime = d.Int64(), d.Int64(), d.Int64(), d.Int64()
	m.Version, m.Cversion, m.Aversion = d.Int32(), d.Int32(), d.Int32()
	m.Owner, m.Pzxid = d.Int64(), d.Int64()
	return d.Err() == nil
}

type skipper struct{}

func (skipper) session(int64, int32)       {}
func (skipper) acl(int64, []protocol.ACL)  {}
func (skipper) nodes([]snapshotNode) error { return nil }

type loader struct {
	tree               *Tree
	acls               map[int64]protocol.EncodedACL
	openACL, closedACL protocol.EncodedACL
	parent             nodes.ID // of the previous znode
	parentPath         []byte
}

func (l *loader) session(id int64, timeoutMs int32) { l.tree.sessions[id] = timeoutMs }

func (l *loader) acl(id int64, list []protocol.ACL) { l.acls[id] = protocol.AppendACL(nil, list) }

func (l *loader) encodedACL(id int64) protocol.EncodedACL {
	if id == openACLID {
		return l.openACL
	}
	if encoded, ok := l.acls[id]; ok {
		return encoded
	}
	return l.closedACL
}

func (l *loader) nodes(batch []snapshotNode) error {
	var paths [loadBatch][]byte
	for i := range batch {
		paths[i] = batch[i].path
	}
	l.tree.Prefetch(paths[:len(batch)], false)
	for i := range batch {
		if err := l.node(&batch[i]); err != nil {
			return fmt.Errorf("znode %.200q in the snapshot %w", batch[i].path, err)
		}
	}
	return nil
}

func (l *loader) node(n *snapshotNode) error {
	t := l.tree
	parentPath, name, _ := protocol.SplitPath(n.path)
	switch {
	case t.store.Find(n.path) != nodes.None:
		return errors.New("appears twice")
	case len(n.path) == 0: // the root
	case len(name) == 0:
		return errors.New("has an invalid path")
	case l.parent == nodes.None || !bytes.Equal(parentPath, l.parentPath):
		if l.parent, l.parentPath = t.store.Find(parentPath), parentPath; l.parent == nodes.None {
			return errors.New("comes before its parent")
		}
		t.expectChild(l.parent)
	}
	n.meta.ACL = t.acls.acquire(l.encodedACL(n.aclID))
	t.insert(l.parent, n.path, name, n.data, &n.meta)
	return nil
}
