package watch

import "runtime"

// listRun bounds the paths that are listed under one hold of the lock, which
// writes wait for.
const listRun = 256

// Paths returns how many paths are watched. One with a recursive watch and
// another kind counts twice.
func (t *Table[T]) Paths() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.paths) + len(t.recursive)
}

// Watched returns up to limit of the paths that w watches, and how many there
// are. It may miss those that change meanwhile.
func (t *Table[T]) Watched(w *Watcher[T], limit int) (paths []string, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	total = len(w.places)
	for entry := range w.places {
		if len(paths) >= min(limit, total) {
			break
		}
		if paths = append(paths, entry.path); len(paths)%listRun == 0 {
			t.mu.Unlock()
			runtime.Gosched()
			t.mu.Lock()
		}
	}
	return paths, total
}
