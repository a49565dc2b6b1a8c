package datatree

import (
	"github.com/gozk/gozk/datatree/internal/nodes"
)

// Every change to a znode goes through this file, which keeps the digest, the
// sizes, the lists of owned znodes and a running snapshot in step with it.

// beginEdit fills m, and leaves the znode out of the totals until the edit ends.
func (t *Tree) beginEdit(id nodes.ID, path []byte, m *nodes.Meta) {
	if t.snapshot != nil {
		t.snapshot.preserve(id)
	}
	t.store.ReadMeta(id, m)
	t.dataSize -= int64(len(path)) + int64(m.DataLength)
	t.cancelExpiry(id, m)
}

// endEdit stores new metadata.
func (t *Tree) endEdit(id nodes.ID, path []byte, m *nodes.Meta) {
	var before nodes.Meta
	t.store.ReadMeta(id, &before)
	t.digest.noteMeta(m, &before, path)
	t.store.SetMeta(id, m)
	t.account(id, path, m)
}

// endDataEdit stores new data and metadata.
func (t *Tree) endDataEdit(id nodes.ID, path, data []byte, m *nodes.Meta) {
	t.digest.noteData(m, path, data)
	t.store.SetMeta(id, m)
	t.store.SetData(id, data)
	t.account(id, path, m)
}

func (t *Tree) account(id nodes.ID, path []byte, m *nodes.Meta) {
	t.dataSize += int64(len(path)) + int64(m.DataLength)
	t.scheduleExpiry(id, m)
}

// putACL is part of an edit.
func (t *Tree) putACL(encoded []byte, m *nodes.Meta) {
	old := m.ACL
	m.ACL = t.acls.acquire(encoded)
	t.acls.release(old)
}

// insert is part of an edit of the parent. The znode takes over m.ACL.
func (t *Tree) insert(parent nodes.ID, path, name, data []byte, m *nodes.Meta) {
	m.Checksum = 0
	t.digest.noteData(m, path, data)
	id := t.store.Add(parent, path, name, data, m)
	t.store.ExpectSiblings(id, path)
	if t.snapshot != nil {
		t.snapshot.mark(id)
	}
	t.account(id, path, m)
	if t.options.kindOf(m.Owner) == ephemeral && id != nodes.Root { // a snapshot may say anything
		t.addEphemeral(m.Owner, id)
	}
	t.quotas.nodeAdded(path, name)
}

// remove is part of an edit of the parent. It returns the length of the data.
func (t *Tree) remove(id nodes.ID, path, name []byte) int32 {
	var m nodes.Meta
	t.beginEdit(id, path, &m)
	if t.options.kindOf(m.Owner) == ephemeral {
		t.removeEphemeral(m.Owner, id)
	}
	t.digest.noteRemoval(&m)
	t.acls.release(m.ACL)
	t.store.Remove(id, path)
	t.quotas.nodeRemoved(path, name)
	return m.DataLength
}
