package datatree

import (
	"slices"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A session closes in one transaction, which holds up all others, and may own
// hundreds of thousands of znodes. So neither side sorts them or keeps their paths.

const (
	// maxListedBytes keeps a closeSession well within what Apache will read.
	maxListedBytes = 512 << 10
	// closeBatch znodes are fetched and deleted at a time.
	closeBatch = 64
)

// appendCloseSession lists the session's ephemerals if they fit. Applying it
// deletes them either way, here and in Apache.
func (p *Pending) appendCloseSession(b []byte) []byte {
	var listed []string
	room := min(maxListedBytes, p.options.MaxTxnBytes/2)
	p.overlay.closeSession(p.header.Session, p.header.Zxid, func(d *draft) {
		parentPath, _, _ := protocol.SplitPath(d.path)
		p.recordDelete(p.touch(parentPath), d)
		if room -= 4 + len(d.path); room >= 0 {
			listed = append(listed, string(d.path))
		}
	})
	if p.options.NoCloseSessionPaths {
		return b
	}
	if room < 0 {
		listed = nil
	}
	slices.Sort(listed) // or the order would depend on how much is applied
	return jute.AppendStrings(b, listed)
}

// closeSession calls remove once for each of a session's znodes. Those that no
// proposal has touched get no lasting draft: one mark hides them all.
func (o *overlay) closeSession(session int64, zxid protocol.Zxid, remove func(*draft)) {
	removeDrafted := func(latest *draft) {
		if latest.exists && latest.Owner == session && o.tree.options.kindOf(session) == ephemeral {
			remove(o.touch(latest.path, zxid))
		}
	}
	var passing draft
	hidden := o.closing(session)
	for _, id := range o.tree.owned(session) {
		passing.path = o.tree.store.AppendPath(passing.path[:0], id)
		if latest := o.find(passing.path); latest != nil {
			removeDrafted(latest)
		} else if !hidden {
			o.tree.store.ReadMeta(id, &passing.Meta)
			remove(&passing)
		}
	}
	o.born(func(d *draft) {
		if d.Owner == session {
			removeDrafted(o.find(d.path))
		}
	})
	o.touch(appendClosingMark(nil, session), zxid)
}

// closing reports whether a proposal closes the session.
func (o *overlay) closing(session int64) bool {
	var room [16]byte
	return o.find(appendClosingMark(room[:0], session)) != nil
}

// The mark is a draft, under a name that no znode can have.
func appendClosingMark(b []byte, session int64) []byte {
	return jute.AppendInt64(append(b, 0), session)
}

func (t *Tree) closeSession(listed []protocol.Step, h *protocol.TxnHeader) {
	for i := range listed {
		_ = t.delete(listed[i].Path, h)
	}
	var text []byte
	var paths [][]byte
	for owned := t.owned(h.Session); len(owned) > 0; owned = t.owned(h.Session) {
		text, paths = text[:0], paths[:0]
		// The newest are last in every list, so removing them moves no other.
		for _, id := range slices.Backward(owned[max(len(owned)-closeBatch, 0):]) {
			start := len(text)
			text = t.store.AppendPath(text, id)
			paths = append(paths, text[start:])
		}
		t.Prefetch(paths, false)
		for _, path := range paths {
			_ = t.delete(path, h)
		}
	}
	delete(t.sessions, h.Session)
	delete(t.ephemerals, h.Session)
}
