package replica

import (
	"bufio"
	"errors"
	"io"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// A StreamLink can send a learner its history outside Step.
type StreamLink interface {
	quorum.Link
	// Stream calls write in turn with the queued packets, and closes the link
	// if that fails.
	Stream(write func(io.Writer) error)
}

func (s store) SendHistory(link quorum.Link, catchup quorum.Catchup) {
	link.(StreamLink).Stream(func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		sent, err := s.writeHistory(out, catchup)
		if err = errors.Join(err, out.Flush()); err == nil {
			s.Enter(func() { s.node.HistorySent(link, sent) })
		}
		return err
	})
}

// writeHistory runs outside Step. It chases the commits until it has caught up,
// and returns how far it came.
func (c *Core) writeHistory(out *bufio.Writer, catchup quorum.Catchup) (protocol.Zxid, error) {
	// A quorum can commit what this disk does not have yet.
	if _, err := c.Store.Sync(); err != nil {
		return 0, err
	}
	log, err := c.Store.OpenLog(catchup.After)
	if err == nil {
		defer log.Close()
		if catchup.Opened {
			return c.writeLog(out, log, catchup.After)
		}
		_, sinceSnapshot := c.Store.SinceSnapshot()
		opening, ok := catchup.Open(log.Start())
		if ok && log.Start() <= c.applied() && log.Size() <= c.Store.SnapshotBytes()+sinceSnapshot+diffAllowance {
			_ = writePacket(out, opening) // a later write reports it
			return c.writeLog(out, log, log.Start())
		}
	} else if catchup.Opened || !errors.Is(err, storage.ErrNoHistory) {
		return 0, err
	}

	snapshot, err := c.Store.OpenSnapshot()
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()
	_ = writePacket(out, catchup.OpenWithSnapshot(snapshot.Zxid))
	snapshot.Tee(out)
	if err := errors.Join(datatree.SkipSnapshot(snapshot.Decoder), snapshot.Finish()); err != nil {
		return 0, err
	}
	_, _ = out.Write(jute.AppendString(nil, quorum.SnapTrailer))
	return c.writeLog(out, snapshot.Log, snapshot.Zxid)
}

// diffAllowance is how much more a diff may weigh than a snapshot and its log,
// since it spares the learner from writing a snapshot of its own.
const diffAllowance = 1 << 20

func (c *Core) writeLog(out *bufio.Writer, log *storage.LogReader, sent protocol.Zxid) (protocol.Zxid, error) {
	for committed := sent; ; {
		zxid, txn, err := log.Next()
		if errors.Is(err, io.EOF) {
			return sent, nil
		} else if err != nil {
			return 0, err
		}
		if zxid > committed {
			if committed = c.applied(); zxid > committed {
				return sent, nil
			}
		}
		for _, p := range quorum.HistoryPackets(zxid, txn) {
			if err := writePacket(out, p); err != nil {
				return 0, err
			}
		}
		sent = zxid
	}
}

func writePacket(out *bufio.Writer, p quorum.Packet) error {
	_, err := out.Write(p.Append(out.AvailableBuffer()))
	return err
}

// applied returns the tree's zxid, from outside Step.
func (c *Core) applied() protocol.Zxid {
	c.State.RLock()
	defer c.State.RUnlock()
	return c.State.Tree.Zxid()
}
