// Package datadir inspects, backs up and restores a server's files.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/internal/storage"
)

// ErrDamaged is wrapped when files do not hold a whole history.
var ErrDamaged = errors.New("damaged")

// A Source is a data directory or a backup, open for reading.
type Source struct {
	*storage.View
	bar      *progress.Bar
	file     io.Closer // of a backup
	manifest *manifest
}

// OpenDir opens a data directory, which may be in use. Reads fail once ctx ends.
func OpenDir(ctx context.Context, opts storage.Options, bar *progress.Bar) (*Source, error) {
	view, err := storage.OpenView(opts)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("not a data directory: %w", err)
	} else if err != nil {
		return nil, err
	}
	var drawing sync.Mutex
	view.OnRead = func(n int) error {
		drawing.Lock()
		defer drawing.Unlock()
		bar.Add(n)
		return ctx.Err()
	}
	return &Source{View: view, bar: bar}, nil
}

// Close releases the files.
func (s *Source) Close() {
	s.View.Close()
	if s.file != nil {
		s.file.Close()
	}
}

func totalSize(files []storage.ViewFile) (size int64) {
	for _, f := range files {
		size += f.Content.Size()
	}
	return size
}

// explain leaves out storage's advice, which is for a server that cannot start.
func explain(err error) error {
	if damage, ok := errors.AsType[*storage.DamageError](err); ok {
		return damaged("%s, offset %d: %s", filepath.ToSlash(damage.Path), damage.Offset, damage.Problem)
	}
	return err
}

type damageError struct{ error }

func (damageError) Is(target error) bool { return target == ErrDamaged }

func damaged(format string, args ...any) error { return damageError{fmt.Errorf(format, args...)} }
