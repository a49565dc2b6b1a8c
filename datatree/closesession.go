package datatree

import (
	"slices"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	maxReleaseBytes = 512 << 10
	// What a closeSession or a multi of deletes takes besides its paths.
	listOverhead        = protocol.TxnHeaderSize + 4 + protocol.DigestSize
	listedPathOverhead  = 4
	deleteEntryOverhead = 12
)

// ReleaseEphemerals yields a multi that deletes some of a session's ephemerals, if
// there are too many to list in its closeSession. Call it until it returns false.
func (p *Pending) ReleaseEphemerals(b []byte, session int64, zxid protocol.Zxid, nowMs int64) ([]byte, bool) {
	if p.options.NoCloseSessionPaths {
		return b, false
	}
	room := min(maxReleaseBytes, p.options.MaxTxnBytes/2) - listOverhead
	// The list is kept between calls, and is made afresh once it seems short enough.
	paths := p.releasing[session]
	if fitting(paths, listedPathOverhead, room) == len(paths) {
		paths = p.ephemerals(session)
	}
	if fitting(paths, listedPathOverhead, room) == len(paths) {
		delete(p.releasing, session)
		return b, false
	}
	n := max(fitting(paths, deleteEntryOverhead, room), 1)
	p.releasing[session] = paths[n:]
	paths = slices.DeleteFunc(paths[:n], func(path string) bool { return !p.owns(session, []byte(path)) })

	b = p.begin(b, &protocol.TxnHeader{Zxid: zxid, TimeMs: nowMs, Type: protocol.OpMulti})
	b = jute.AppendInt32(b, int32(len(paths)))
	for _, path := range paths {
		step := protocol.Step{Type: protocol.OpDelete, Path: []byte(path)}
		p.deleteEphemeral(step.Path)
		b = step.AppendEntry(b)
	}
	return p.end(b, protocol.OK), true
}

// fitting returns how many of the first paths fit in room.
func fitting(paths []string, overhead, room int) int {
	for i, path := range paths {
		if room -= overhead + len(path); room < 0 {
			return i
		}
	}
	return len(paths)
}

func (p *Pending) appendCloseSession(b []byte) []byte {
	delete(p.releasing, p.header.Session)
	paths := p.ephemerals(p.header.Session)
	for _, path := range paths {
		p.deleteEphemeral([]byte(path))
	}
	if p.options.NoCloseSessionPaths {
		return b
	}
	return jute.AppendStrings(b, paths)
}

func (p *Pending) deleteEphemeral(path []byte) {
	parentPath, _, _ := protocol.SplitPath(path)
	p.recordDelete(p.touch(parentPath), p.touch(path))
}

// ephemerals sorts its result, so that it does not depend on how much is applied.
func (p *Pending) ephemerals(session int64) []string {
	paths := slices.Collect(p.tree.Ephemerals(session))
	for _, birth := range p.overlay.births.all() {
		if birth.draft.Owner == session {
			paths = append(paths, string(birth.draft.path))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !p.owns(session, []byte(path)) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (p *Pending) owns(session int64, path []byte) bool {
	var m nodes.Meta
	if d := p.overlay.find(p.overlay.index.Hash(path), path); d != nil {
		if d.exists {
			m = d.Meta
		}
	} else if id := p.tree.store.Find(path); id != nodes.None {
		p.tree.store.ReadMeta(id, &m)
	}
	return m.Owner == session && p.options.kindOf(m.Owner) == ephemeral
}
