package peer

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

const (
	// lingerTime is how long a closed link may go on sending what was queued.
	lingerTime = 500 * time.Millisecond
	// maxBatchBytes of packets are handed over at once.
	maxBatchBytes = 256 << 10
	// maxSpareBytes is the largest send buffer that is kept for reuse.
	maxSpareBytes = 2 << 20
	progressEvery = 50 * time.Millisecond
)

// A Link is a learner's connection to its leader, seen from either end. It
// implements [quorum.Link].
type Link struct {
	network *Network
	name    string
	ctx     context.Context
	close   context.CancelFunc
	wake    nudge.Nudge

	mu      sync.Mutex
	queue   []byte
	sending int
	stream  func(io.Writer) error
}

func (n *Network) newLink(name string) *Link {
	l := &Link{network: n, name: name, wake: nudge.New()}
	l.ctx, l.close = context.WithCancel(n.ctx)
	return l
}

// Dial opens a link to a leader.
func (n *Network) Dial(addresses []string) quorum.Link {
	l := n.newLink(strings.Join(addresses, "|"))
	n.workers.Go(func() {
		defer l.Close()
		conn, err := n.connect(l.ctx, addresses, nil)
		if err == nil {
			err = l.run(conn, true)
		}
		n.handler.Closed(l, err)
	})
	return l
}

// serveLearner handles a connection to the quorum port.
func (n *Network) serveLearner(conn net.Conn, leaveLobby func()) {
	conn, err := n.acceptTLS(conn)
	if err == nil {
		conn, err = n.acceptSASL(conn)
	}
	leaveLobby()
	if err != nil {
		n.logBadPeer(conn, err, "refusing a learner")
		conn.Close()
		return
	}
	l := n.newLink(conn.RemoteAddr().String())
	n.handler.Accepted(l)
	n.handler.Closed(l, l.run(conn, false))
}

func (l *Link) String() string { return l.name }

// Send queues a packet until the next Dispatch. The two must not be called concurrently.
func (l *Link) Send(p quorum.Packet) {
	l.mu.Lock()
	idle := len(l.queue) == 0
	l.queue = p.Append(l.queue)
	l.mu.Unlock()
	if idle {
		l.network.undispatched = append(l.network.undispatched, l)
	}
}

// Dispatch starts to send what the links have queued. A writer that started on a
// batch's first packet would send the rest in dribbles, each costing its reader a sync.
func (n *Network) Dispatch() {
	for _, l := range n.undispatched {
		l.wake.Send()
	}
	clear(n.undispatched)
	n.undispatched = n.undispatched[:0]
}

// Stream lets write send bytes of its own, between two packets and after those
// already queued. If it fails the link closes. It may never be called.
func (l *Link) Stream(write func(io.Writer) error) {
	l.mu.Lock()
	l.stream = write
	l.mu.Unlock()
	l.wake.Send()
}

// Backlog returns how many queued bytes have not been written.
func (l *Link) Backlog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue) + l.sending
}

// Close ends the link.
func (l *Link) Close() { l.close() }

// run returns why the link ended.
func (l *Link) run(conn net.Conn, toLeader bool) error {
	defer context.AfterFunc(l.ctx, func() { _ = conn.SetDeadline(time.Now().Add(lingerTime)) })()
	written := make(chan error, 1)
	go func() {
		err := l.write(conn)
		written <- err
		// Closing outright with packets unread would reset the connection, and
		// the other end could lose the last commits.
		if err != nil || accept.CloseWrite(conn) != nil {
			conn.Close()
		}
	}()
	err := l.read(conn, toLeader)
	l.Close()
	conn.Close()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("closed by the other end")
	}
	if writeErr := <-written; errors.Is(err, net.ErrClosed) && writeErr != nil {
		return writeErr
	}
	return err
}

func (l *Link) write(conn net.Conn) error {
	var batch []byte
	for open := true; open; {
		open = pause(l.ctx, l.wake, nil)
		l.mu.Lock()
		batch, l.queue = l.queue, batch[:0]
		stream := l.stream
		l.stream, l.sending = nil, len(batch)
		l.mu.Unlock()
		if len(batch) > 0 {
			if _, err := conn.Write(batch); err != nil {
				return err
			}
		}
		l.mu.Lock()
		l.sending = 0
		l.mu.Unlock()
		if cap(batch) > maxSpareBytes {
			batch = nil
		}
		if stream != nil && open {
			if err := stream(&transfer{Conn: conn, link: l, active: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Link) read(conn net.Conn, fromLeader bool) error {
	handler := l.network.handler
	source := &transfer{Conn: conn, link: l}
	d := quorum.PacketDecoder{Decoder: jute.NewStreamDecoder(source, l.network.MaxValue)}
	var batch []quorum.Packet
	for delivered := int64(0); ; {
		p := d.Next()
		snapshot := fromLeader && p.Type == quorum.Snap && d.Err() == nil
		if d.Err() == nil && !snapshot {
			batch = append(batch, p)
			if d.Ready() && d.Offset()-delivered < maxBatchBytes {
				continue
			}
		}
		if len(batch) > 0 {
			handler.Packets(l, batch)
			clear(batch)
			batch, delivered = batch[:0], d.Offset()
		}
		if snapshot {
			source.active = true
			if err := handler.Snapshot(l, p, d.Decoder); err != nil {
				return err
			}
			source.active = false
		}
		if d.Err() != nil {
			return d.Err()
		}
		d.Recycle()
	}
}

// transfer reports progress while it is active, so that a long sync is not
// taken for silence.
type transfer struct {
	net.Conn
	link     *Link
	active   bool
	reported time.Time
}

func (t *transfer) Read(b []byte) (int, error) {
	t.report()
	return t.Conn.Read(b)
}

func (t *transfer) Write(b []byte) (int, error) {
	t.report()
	return t.Conn.Write(b)
}

func (t *transfer) report() {
	if t.active && time.Since(t.reported) > progressEvery {
		t.reported = time.Now()
		t.link.network.handler.Progress(t.link)
	}
}
