package vfs

import (
	"errors"
	"io"
)

// maxSpareBytes is the largest buffer that is kept for the next append.
const maxSpareBytes = 2 << 20

// An Appender writes at the end of a file's content, which zeros may follow.
type Appender interface {
	// Buffer returns an empty slice in which the next append, at offset, is
	// best built. That append may overwrite all of its capacity.
	Buffer(offset int64) []byte
	// Append writes b at offset.
	Append(b []byte, offset int64) error
	io.Closer
}

// SyncEachAppend takes over f. It spares a real file the system's cache, which
// costs more than the disk does.
func SyncEachAppend(f File) Appender {
	if onDisk, ok := f.(osFile); ok {
		if direct := onDisk.direct(); direct != nil {
			return direct
		}
	}
	return &cachedAppender{file: f, syncEach: true}
}

// SyncOnClose takes over f.
func SyncOnClose(f File) Appender { return &cachedAppender{file: f} }

// A syncedWriter is a file that has a better way than WriteAt and then Sync.
type syncedWriter interface {
	writeSynced(b []byte, offset int64) error
}

type cachedAppender struct {
	file     File
	syncEach bool
	spare    []byte
}

func (a *cachedAppender) Buffer(int64) []byte { return a.spare }

func (a *cachedAppender) Append(b []byte, offset int64) error {
	if cap(b) <= maxSpareBytes {
		a.spare = b[:0]
	}
	if onDisk, ok := a.file.(syncedWriter); ok && a.syncEach {
		return onDisk.writeSynced(b, offset)
	}
	if _, err := a.file.WriteAt(b, offset); err != nil || !a.syncEach {
		return err
	}
	return a.file.Sync()
}

func (a *cachedAppender) Close() (err error) {
	if !a.syncEach {
		err = a.file.Sync()
	}
	return errors.Join(err, a.file.Close())
}
