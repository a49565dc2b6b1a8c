package session

import (
	"maps"

	"github.com/gozk/gozk/datatree"
)

// ephemeralRun bounds the paths that are listed under one hold of the state's lock.
const ephemeralRun = 256

// WatchedPaths returns how many paths have a watch.
func (h *Hub) WatchedPaths() int { return h.watches.Paths() }

// Watched returns up to limit of the paths that the connection watches, and how many there are.
func (c *Conn) Watched(limit int) (paths []string, total int) {
	return c.hub.watches.Watched(&c.watcher, limit)
}

// LocalSessions returns how many sessions only this server knows of.
func (h *Hub) LocalSessions() (count int) {
	now := h.Clock.Elapsed()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, deadline := range h.local.deadlines {
		if deadline > now {
			count++
		}
	}
	return count
}

// View lends the tree to a brief read. Writes wait meanwhile.
func (h *Hub) View(read func(*datatree.Tree)) {
	h.State.RLock()
	defer h.State.RUnlock()
	read(h.State.Tree)
}

// Timeouts returns the timeout of each of the ensemble's sessions, in milliseconds.
func (h *Hub) Timeouts() (timeouts map[int64]int32) {
	h.View(func(tree *datatree.Tree) { timeouts = maps.Collect(tree.Sessions()) })
	return timeouts
}

// Ephemerals returns up to limit of a session's znodes. It may miss or repeat
// some if the session deletes others meanwhile.
func (h *Hub) Ephemerals(session int64, limit int) (paths []string) {
	for len(paths) < limit {
		var run []string
		h.View(func(tree *datatree.Tree) {
			run = tree.EphemeralPage(session, len(paths), min(ephemeralRun, limit-len(paths)))
		})
		if paths = append(paths, run...); len(run) < ephemeralRun {
			break
		}
	}
	return paths
}
