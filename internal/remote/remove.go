package remote

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/protocol"
)

const (
	systemPath = "/zookeeper"
	// removePasses bounds the race with clients that keep adding znodes.
	removePasses = 5
)

// RemoveAll deletes root and all below it, and returns how many znodes that was.
func (s *Session) RemoveAll(root string, batchBytes int, bar *progress.Bar) (int, error) {
	switch string(s.onServer(root)) {
	case "/", systemPath, systemPath + "/quota":
		return 0, fmt.Errorf("%s cannot be deleted, so nothing below it was", root)
	}
	raced := false
	b := batcher{session: s, limit: batchBytes, bar: bar, excuse: func(code protocol.Code) bool {
		raced = true
		return code == protocol.ErrNoNode || code == protocol.ErrNotEmpty
	}}
	for pass := range removePasses {
		raced = false
		paths, err := s.list(root, bar)
		if pass > 0 && errors.Is(err, protocol.ErrNoNode) {
			return b.done, nil
		} else if pass == 0 && err != nil {
			return 0, err
		}
		if err == nil {
			err = b.deleteAll(paths)
		}
		if err != nil {
			return b.done, fmt.Errorf("%w; part of %s may have been deleted", err, root)
		}
		if !raced {
			return b.done, nil
		}
		b.limit = 0 // One znode that vanishes would fail its whole batch again.
	}
	return b.done, fmt.Errorf("%s: %w: other clients keep adding some, and only part was deleted", root, protocol.ErrNotEmpty)
}

func (s *Session) list(root string, bar *progress.Bar) (paths []string, err error) {
	bar.Count("listing", progress.Unknown)
	err = s.Walk(root, Walk{Visit: func(z *Znode, _ int) error {
		paths = append(paths, z.Path)
		bar.Add(1)
		return nil
	}})
	return paths, err
}

func (b *batcher) deleteAll(parentsFirst []string) error {
	b.bar.Count("deleting", int64(len(parentsFirst)))
	for _, p := range slices.Backward(parentsFirst) {
		if err := b.add(p, protocol.Op{Code: protocol.OpDelete, Version: protocol.AnyVersion}); err != nil {
			return err
		}
	}
	return b.finish()
}
