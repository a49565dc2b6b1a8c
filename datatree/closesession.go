package datatree

import (
	"slices"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// maxListedBytes keeps a closeSession well within what Apache will read.
const maxListedBytes = 512 << 10

// appendCloseSession lists as many of the session's ephemerals as fit. Applying
// it deletes the rest too, here and in Apache, so they all go in one step.
func (p *Pending) appendCloseSession(b []byte) []byte {
	paths := p.ephemerals(p.header.Session)
	listed, room := 0, min(maxListedBytes, p.options.MaxTxnBytes/2)
	for _, path := range paths {
		p.deleteEphemeral([]byte(path))
		if room -= 4 + len(path); room >= 0 {
			listed++
		}
	}
	if p.options.NoCloseSessionPaths {
		return b
	}
	return jute.AppendStrings(b, paths[:listed])
}

func (p *Pending) deleteEphemeral(path []byte) {
	parentPath, _, _ := protocol.SplitPath(path)
	p.recordDelete(p.touch(parentPath), p.touch(path))
}

// ephemerals sorts its result, so that it does not depend on how much is applied.
func (p *Pending) ephemerals(session int64) []string {
	paths := slices.Collect(p.tree.Ephemerals(session))
	p.overlay.born(func(d *draft) {
		if d.Owner == session {
			paths = append(paths, string(d.path))
		}
	})
	paths = slices.DeleteFunc(paths, func(path string) bool { return !p.owns(session, []byte(path)) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (p *Pending) owns(session int64, path []byte) bool {
	var m nodes.Meta
	if d := p.overlay.find(path); d != nil {
		if d.exists {
			m = d.Meta
		}
	} else if id := p.tree.store.Find(path); id != nodes.None {
		p.tree.store.ReadMeta(id, &m)
	}
	return m.Owner == session && p.options.kindOf(m.Owner) == ephemeral
}
