package remote

import (
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// DefaultBatchBytes is far below what servers accept, so that a batch does not
// hold up other clients.
const DefaultBatchBytes = 128 << 10

// A batcher pipelines writes as multis of at most limit bytes, or of one write.
type batcher struct {
	session *Session
	limit   int
	bar     *progress.Bar
	excuse  func(protocol.Code) bool // as in an answer

	body  []byte
	paths []string
	done  int
}

func (b *batcher) add(p string, op protocol.Op) error {
	op.Path = b.session.onServer(p)
	entry := op.Append(protocol.AppendMultiHeader(nil, op.Code, -1))
	if len(b.body)+len(entry) > b.limit {
		if err := b.flush(); err != nil {
			return err
		}
	}
	b.body, b.paths = append(b.body, entry...), append(b.paths, p)
	return nil
}

func (b *batcher) flush() error {
	body, paths := b.body, b.paths
	if b.body, b.paths = nil, nil; len(paths) == 0 {
		return nil
	}
	return b.session.send(protocol.OpMulti, protocol.AppendMultiEnd(body), func(reply client.Frame) error {
		i, code := firstFailure(reply, len(paths))
		if code == protocol.OK {
			b.done += len(paths)
			b.bar.Add(len(paths))
		} else if b.excuse == nil || !b.excuse(code) {
			return pathError(paths[i], code)
		}
		return nil
	})
}

func (b *batcher) finish() error {
	if err := b.flush(); err != nil {
		return err
	}
	return b.session.Wait()
}

// firstFailure finds the operation that failed a multi. Then all entries are errors.
func firstFailure(reply client.Frame, count int) (int, protocol.Code) {
	d := jute.NewDecoder(reply.Body)
	for i := range count {
		if op, more := protocol.DecodeMultiHeader(&d); !more || op != protocol.OpError {
			break
		}
		if code := protocol.Code(d.Int32()); code != protocol.OK {
			return i, code
		}
	}
	return 0, reply.Code
}
