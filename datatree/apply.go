package datatree

import (
	"slices"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/protocol"
)

// A Watcher hears of changes during Apply, in ZooKeeper's order. It must not call
// the tree or keep path. The ACL is the one that a recipient needs to read.
type Watcher interface {
	Changed(event protocol.EventType, path []byte, acl []protocol.ACL)
}

// Applied is the outcome of a transaction. Its slices point into the transaction.
type Applied struct {
	protocol.TxnHeader
	Code      protocol.Code // of an error transaction; OK for any multi
	Results   []Result      // one for each operation; none for error and session transactions
	TimeoutMs int32         // of a createSession
	HasDigest bool
	Diverged  bool // the transaction's digest is not the tree's
}

// A Result is the outcome of one operation.
type Result struct {
	Type protocol.Opcode // OpError for every entry of a failed multi
	Code protocol.Code
	Path []byte
	Stat protocol.Stat // just after a create, setData, setACL or reconfig
	Data []byte        // of a reconfig
}

// Apply applies a transaction, even one that the tree already shows in part.
// It fails, and changes nothing, only if txn is malformed. The watcher may be
// nil. The next Apply reuses the result.
func (t *Tree) Apply(txn []byte, w Watcher) (*Applied, error) {
	if err := t.txn.Decode(txn); err != nil {
		return nil, err
	}
	a, steps := &t.applied, t.txn.Steps
	clear(a.Results)
	*a = Applied{TxnHeader: t.txn.TxnHeader, Results: a.Results[:0], TimeoutMs: t.txn.TimeoutMs, HasDigest: t.txn.HasDigest}
	t.watcher = w
	switch a.Type {
	case protocol.OpError:
		a.Code = steps[0].Code
	case protocol.OpCreateSession:
		t.sessions[a.Session] = a.TimeoutMs
	case protocol.OpCloseSession:
		t.closeSession(steps, &a.TxnHeader)
	default:
		a.Results = slices.Grow(a.Results, len(steps))[:len(steps)]
		if !reportFailure(steps, a.Results) {
			for i := range steps {
				t.applyStep(&steps[i], &a.TxnHeader, &a.Results[i])
			}
		}
	}
	t.watcher = nil
	t.AdvanceTo(a.Zxid)
	a.Diverged = a.HasDigest && !t.options.NoDigest && t.txn.Digest != t.digest.sum
	return a, nil
}

// reportFailure fills results if the steps are a failed multi.
func reportFailure(steps []protocol.Step, results []Result) (failed bool) {
	for i := range steps {
		if steps[i].Type == protocol.OpError {
			failed, results[i].Code = true, steps[i].Code
		} else if failed {
			results[i].Code = protocol.ErrRuntimeInconsistency
		}
		results[i].Type = protocol.OpError
	}
	return failed
}

// A step can fail only while replaying over a fuzzy snapshot.
func (t *Tree) applyStep(s *protocol.Step, h *protocol.TxnHeader, r *Result) {
	r.Type, r.Path = s.Type, s.Path
	switch s.Type {
	case protocol.OpCreate, protocol.OpCreate2, protocol.OpCreateContainer, protocol.OpCreateTTL:
		r.Code = t.create(s, h, &r.Stat)
	case protocol.OpDelete, protocol.OpDeleteContainer:
		r.Code = t.delete(s.Path, h)
	case protocol.OpSetData:
		r.Code = t.setData(s, h, &r.Stat)
	case protocol.OpReconfig:
		r.Code, r.Data = t.setData(s, h, &r.Stat), s.Data
	case protocol.OpSetACL:
		r.Code = t.setACL(s, &r.Stat)
	}
}

// findParent returns None unless a znode could be made or deleted at path.
func (t *Tree) findParent(path []byte) (parent nodes.ID, parentPath, name []byte) {
	parentPath, name, _ = protocol.SplitPath(path)
	if len(name) == 0 {
		return nodes.None, nil, nil
	}
	return t.store.Find(parentPath), parentPath, name
}

func (t *Tree) create(s *protocol.Step, h *protocol.TxnHeader, stat *protocol.Stat) protocol.Code {
	parent, parentPath, name := t.findParent(s.Path)
	if parent == nodes.None {
		return protocol.ErrNoNode
	}
	var parentMeta, m nodes.Meta
	t.beginEdit(parent, parentPath, &parentMeta)
	childCreated(&parentMeta, s, h)
	if id := t.store.Find(s.Path); id != nodes.None {
		t.endEdit(parent, parentPath, &parentMeta)
		// The snapshot may have named an ACL that it did not hold.
		t.beginEdit(id, s.Path, &m)
		t.putACL(s.ACL, &m)
		t.endEdit(id, s.Path, &m)
		return protocol.ErrNodeExists
	}
	created(&m, s, h)
	m.ACL = t.acls.acquire(s.ACL)
	t.insert(parent, s.Path, name, s.Data, &m)
	parentMeta.NumChildren++
	t.endEdit(parent, parentPath, &parentMeta)
	t.options.fillStat(stat, &m)

	if limited, ok := quotaTarget(s.Path, name, usageName); ok {
		t.recountUsage(string(limited))
	}
	t.addUsage(s.Path, 1, int64(len(s.Data)))
	t.notify(protocol.EventCreated, s.Path, t.acls.list(m.ACL))
	t.notify(protocol.EventChildrenChanged, parentPath, t.acls.list(parentMeta.ACL))
	return protocol.OK
}

func (t *Tree) delete(path []byte, h *protocol.TxnHeader) protocol.Code {
	parentPath, name, _ := protocol.SplitPath(path)
	var parent nodes.ID
	id := t.store.Find(path)
	if id != nodes.None && id != nodes.Root {
		t.deleteDescendants(id, h)
		parent = t.store.Parent(id)
	} else if parent, _, _ = t.findParent(path); parent == nodes.None {
		return protocol.ErrNoNode
	}
	var parentMeta nodes.Meta
	t.beginEdit(parent, parentPath, &parentMeta)
	childDeleted(&parentMeta, h)
	if id == nodes.None {
		t.endEdit(parent, parentPath, &parentMeta)
		return protocol.ErrNoNode
	}
	acl := t.acls.list(t.store.ACL(id))
	dataLength := t.remove(id, path, name)
	parentMeta.NumChildren--
	t.endEdit(parent, parentPath, &parentMeta)

	t.addUsage(path, -1, -int64(dataLength))
	t.notify(protocol.EventDeleted, path, acl)
	t.notify(protocol.EventChildrenChanged, parentPath, t.acls.list(parentMeta.ACL))
	return protocol.OK
}

// A deleted znode has children only if a fuzzy snapshot holds a later znode of
// the same path. The rest of the replay makes them again.
func (t *Tree) deleteDescendants(top nodes.ID, h *protocol.TxnHeader) {
	if t.store.Descendants(top) == 0 {
		return
	}
	for _, id := range slices.Backward(slices.Collect(t.store.Subtree(top))[1:]) {
		_ = t.delete(t.store.AppendPath(nil, id), h)
	}
}

func (t *Tree) setData(s *protocol.Step, h *protocol.TxnHeader, stat *protocol.Stat) protocol.Code {
	path := storedPath(s.Path)
	id := t.store.Find(path)
	if id == nodes.None {
		return protocol.ErrNoNode
	}
	var m nodes.Meta
	t.beginEdit(id, path, &m)
	t.store.ExpectSiblings(id, path)
	growth := int64(len(s.Data)) - int64(m.DataLength)
	dataSet(&m, s, h)
	t.endDataEdit(id, path, s.Data, &m)
	t.options.fillStat(stat, &m)

	t.addUsage(path, 0, growth)
	t.notify(protocol.EventDataChanged, path, t.acls.list(m.ACL))
	return protocol.OK
}

func (t *Tree) setACL(s *protocol.Step, stat *protocol.Stat) protocol.Code {
	path := storedPath(s.Path)
	id := t.store.Find(path)
	if id == nodes.None {
		return protocol.ErrNoNode
	}
	var m nodes.Meta
	t.beginEdit(id, path, &m)
	aclSet(&m, s)
	t.putACL(s.ACL, &m)
	t.endEdit(id, path, &m)
	t.options.fillStat(stat, &m)
	return protocol.OK
}

var rootPath = []byte("/")

func (t *Tree) notify(event protocol.EventType, path []byte, acl []protocol.ACL) {
	if t.watcher == nil {
		return
	}
	if len(path) == 0 {
		path = rootPath
	}
	t.watcher.Changed(event, path, acl)
}
