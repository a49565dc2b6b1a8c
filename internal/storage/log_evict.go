package storage

import "github.com/gozk/gozk/internal/storage/vfs"

// A cached stretch of the log is synced, and may still be in the system's cache.
type cached struct {
	file     vfs.File
	from, to int64
}

func (c *cached) extend(file vfs.File, from, to int64) {
	const step = 1 << 20
	if file != c.file {
		c.file, c.from = file, from&^(step-1)
	}
	c.to = to &^ (step - 1)
}

// Evict drops finished steps of the log from the system's cache. They are seldom
// read again, and the next writes reuse their pages more cheaply than new ones.
// It is apart from Sync so that no acknowledgement waits for it.
func (s *Store) Evict() {
	s.mu.Lock()
	stale := s.cached
	s.cached.from = stale.to
	s.mu.Unlock()
	if file, ok := stale.file.(vfs.Evicter); ok && stale.from < stale.to {
		file.Evict(stale.from, stale.to-stale.from)
	}
}
