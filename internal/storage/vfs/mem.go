package vfs

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Mem is a file system in memory that knows what has been synced.
// It is safe for concurrent use.
type Mem struct {
	mu    sync.Mutex
	dirs  map[string]*memDir
	locks map[string]bool
	life  int // counts crashes; a handle or lock from an earlier life is dead
	hook  func(op, path string) error
}

type memDir struct {
	files, durable map[string]*inode
	unsynced       []relink
}

// A relink is one atomic change to a directory. Creating a file has no from,
// and removing one has no to.
type relink struct {
	from, to string
	file     *inode
}

func (l relink) apply(files map[string]*inode) {
	if files[l.from] == l.file {
		delete(files, l.from)
	}
	if l.to != "" {
		files[l.to] = l.file
	}
}

func (d *memDir) change(l relink) {
	l.apply(d.files)
	d.unsynced = append(d.unsynced, l)
}

// NewMem returns an empty file system.
func NewMem() *Mem { return &Mem{dirs: map[string]*memDir{}, locks: map[string]bool{}} }

// SetHook installs a function that runs before each "mkdir", "create",
// "write", "truncate", "sync", "rename" (given the new path), "remove" and
// "syncdir". An error fails that call. The hook may block or crash m.
func (m *Mem) SetHook(hook func(op, path string) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hook = hook
}

// Kill acts as the death of the process: handles and locks are gone, while
// unsynced changes stay visible and stay unsynced.
func (m *Mem) Kill() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endLife()
}

// PowerLoss is Kill, and also drops a random share of the unsynced sectors and
// directory changes, whatever their order. The result depends only on r.
func (m *Mem) PowerLoss(r *rand.Rand) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endLife()
	share := r.Float64()*1.4 - 0.2 // Losing all and losing nothing are both common.
	survives := func() bool { return r.Float64() < share }
	for _, path := range slices.Sorted(maps.Keys(m.dirs)) {
		d := m.dirs[path]
		for _, l := range d.unsynced {
			if survives() {
				l.apply(d.durable)
			}
		}
		d.files, d.unsynced = maps.Clone(d.durable), nil
		for _, name := range slices.Sorted(maps.Keys(d.files)) {
			d.files[name].losePower(r, survives)
		}
	}
}

func (m *Mem) endLife() {
	m.life++
	clear(m.locks)
}

// inspect runs do under the lock.
func (m *Mem) inspect(op, path string, do func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := do(); err != nil {
		return &os.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// mutate runs the hook and then do, unless the hook fails or crashes m.
func (m *Mem) mutate(op, path string, do func() error) error {
	m.mu.Lock()
	hook, life := m.hook, m.life
	m.mu.Unlock()
	var refusal error
	if hook != nil {
		refusal = hook(op, path)
	}
	return m.inspect(op, path, func() error {
		switch {
		case refusal != nil:
			return refusal
		case life != m.life:
			return os.ErrClosed
		}
		return do()
	})
}

// find returns the directory and the file at path. Either may be nil.
func (m *Mem) find(path string) (*memDir, *inode) {
	d := m.dirs[filepath.Dir(path)]
	if d == nil {
		return nil, nil
	}
	return d, d.files[filepath.Base(path)]
}

// MkdirAll implements FS.
func (m *Mem) MkdirAll(dir string) error {
	return m.mutate("mkdir", dir, func() error {
		for p := filepath.Clean(dir); m.dirs[p] == nil; p = filepath.Dir(p) {
			m.dirs[p] = &memDir{files: map[string]*inode{}, durable: map[string]*inode{}}
		}
		return nil
	})
}

// List implements FS.
func (m *Mem) List(dir string) (entries []Entry, err error) {
	err = m.inspect("list", dir, func() error {
		d := m.dirs[filepath.Clean(dir)]
		if d == nil {
			return os.ErrNotExist
		}
		for _, name := range slices.Sorted(maps.Keys(d.files)) {
			entries = append(entries, Entry{name, d.files[name].size})
		}
		return nil
	})
	return entries, err
}

// Create implements FS.
func (m *Mem) Create(path string) (f File, err error) {
	err = m.mutate("create", path, func() error {
		d, _ := m.find(path)
		if d == nil {
			return os.ErrNotExist
		}
		file := &inode{}
		d.change(relink{to: filepath.Base(path), file: file})
		f = &memFile{fs: m, path: path, inode: file, life: m.life, writable: true}
		return nil
	})
	return f, err
}

// Open implements FS.
func (m *Mem) Open(path string) (File, error) { return m.open(path, false) }

// Edit implements FS.
func (m *Mem) Edit(path string) (File, error) { return m.open(path, true) }

func (m *Mem) open(path string, writable bool) (f File, err error) {
	err = m.inspect("open", path, func() error {
		_, file := m.find(path)
		if file == nil {
			return os.ErrNotExist
		}
		f = &memFile{fs: m, path: path, inode: file, life: m.life, writable: writable}
		return nil
	})
	return f, err
}

// Rename implements FS.
func (m *Mem) Rename(from, to string) error {
	return m.mutate("rename", to, func() error {
		if filepath.Dir(from) != filepath.Dir(to) {
			return errors.ErrUnsupported
		}
		return m.relink(from, filepath.Base(to))
	})
}

// Remove implements FS.
func (m *Mem) Remove(path string) error {
	return m.mutate("remove", path, func() error { return m.relink(path, "") })
}

func (m *Mem) relink(path, name string) error {
	d, file := m.find(path)
	if file == nil {
		return os.ErrNotExist
	}
	d.change(relink{filepath.Base(path), name, file})
	return nil
}

// SyncDir implements FS.
func (m *Mem) SyncDir(dir string) error {
	return m.mutate("syncdir", dir, func() error {
		d := m.dirs[filepath.Clean(dir)]
		if d == nil {
			return os.ErrNotExist
		}
		for _, l := range d.unsynced {
			l.apply(d.durable)
		}
		d.unsynced = nil
		return nil
	})
}

// Lock implements FS.
func (m *Mem) Lock(path string) (io.Closer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	path = filepath.Clean(path)
	if m.locks[path] {
		return nil, ErrLocked
	}
	m.locks[path] = true
	return &memLock{m, path, m.life}, nil
}

type memLock struct {
	fs   *Mem
	path string
	life int
}

func (l *memLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	if l.life == l.fs.life {
		delete(l.fs.locks, l.path)
	}
	l.life = released
	return nil
}
