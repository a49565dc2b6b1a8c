package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

// A walk reads the logs on top of a snapshot, proving that they are
// continuous. It changes nothing on disk.
type walk struct {
	last       protocol.Zxid // starts at the snapshot
	until      protocol.Zxid // records above it are left unread
	visit      func(zxid protocol.Zxid, txn []byte) error
	gapOK      bool // to read one log for its own sake
	prefetcher Prefetcher
	// upcoming were shown to the prefetcher, and the last unvisited of them are still to come.
	upcoming  [][]byte
	unvisited int

	growth growth
	read   []walkedLog
}

// A walkedLog is a log that was read, and what was found past its end.
type walkedLog struct {
	*logFile
	torn    []byte
	stopped bool // records above the walk's end follow
}

func (w *walk) run(fs vfs.FS, logs []*logFile) error {
	for _, log := range logs[firstLogFor(logs, min(w.last, w.until-1)):] {
		if log.zxid > w.until {
			break
		}
		walked := walkedLog{logFile: log}
		if err := w.readLog(fs, &walked); err != nil {
			return err
		}
		w.read = append(w.read, walked)
	}
	return nil
}

func (w *walk) readLog(fs vfs.FS, log *walkedLog) error {
	f, err := fs.Open(log.path)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return err
	}
	if found, err := readLogHeader(f, log.logFile, size); !found {
		return err
	}
	scanner := logScanner{file: f, offset: fileHeaderSize, limit: size}
	for {
		offset := scanner.offset
		txn, err := scanner.next()
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errBadRecord):
			log.torn, err = readTail(f, log.logFile, offset, size)
			return err
		default:
			return err
		}
		zxid := zxidOf(txn)
		if zxid > w.until {
			log.stopped = true
			return nil
		}
		log.extend(max(zxid, log.last), scanner.offset)
		if zxid <= w.last { // In the snapshot, or an error that Apache logged under a used zxid.
			continue
		}
		if !zxid.Follows(w.last) && !w.gapOK {
			return damage(log.path, offset, "the history has a gap: transaction %v comes after %v, so a log is missing or cut short", zxid, w.last)
		}
		if w.unvisited--; w.unvisited <= 0 && w.prefetcher != nil {
			w.upcoming = scanner.appendUpcoming(append(w.upcoming[:0], txn))
			w.unvisited = len(w.upcoming)
			w.prefetcher.Prefetch(w.upcoming)
		}
		if err := w.visit(zxid, txn); err != nil {
			return fmt.Errorf("%s, offset %d: transaction %v: %w", log.path, offset, zxid, err)
		}
		w.last = zxid
		w.growth.add(txn)
	}
}

// readLogHeader finds no header in a file whose writer died before finishing one.
func readLogHeader(f vfs.File, log *logFile, size int64) (found bool, err error) {
	header := make([]byte, min(size, fileHeaderSize))
	if err := readAt(f, header, 0); err != nil {
		return false, err
	}
	if found, log.own = decodeFileHeader(header, logMagic); found && size >= fileHeaderSize {
		return true, nil
	}
	written, err := writtenEnd(f, 0, size)
	if err != nil || found || written < fileHeaderSize && bytes.HasPrefix(appendFileHeader(nil, logMagic), header[:written]) {
		return false, err
	}
	return false, damage(log.path, 0, "the file does not start with a log's header")
}
