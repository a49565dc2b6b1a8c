package session

import "github.com/gozk/gozk/protocol"

// deletions are the znodes that the latest transaction removed.
type deletions struct {
	zxid  protocol.Zxid
	paths []string
}

func (d *deletions) note(zxid protocol.Zxid, event protocol.EventType, path []byte) {
	if zxid != d.zxid {
		*d = deletions{zxid: zxid}
	}
	if event == protocol.EventDeleted {
		d.paths = append(d.paths, string(path))
	}
}

// auditEphemerals logs what the end of a session took with it.
func (h *Hub) auditEphemerals(session int64) {
	if h.deletions.zxid != h.State.Tree.Zxid() {
		return
	}
	for _, path := range h.deletions.paths {
		Audit(h.Log, "ephemeralZNodeDeletionOnSessionCloseOrExpire").Str("session", protocol.SessionName(session)).
			Str("znode", path).Str("result", "success").Msg("audit")
	}
}
