package sim

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

var errReset = errors.New("connection closed")

// A link is one end of a connection, with the bytes on their way to the other.
type link struct {
	*server
	owner   *process
	far     *link
	dialled bool
	closed  bool
	queue   []*segment
	wire    wireRules
}

// A segment arrives whole, and is handled in one step.
type segment struct {
	data          []byte
	opens, closes bool
}

func (l *link) String() string { return "simulated" }

func (l *link) push(s *segment) {
	if l.queue = append(l.queue, s); len(l.queue) == 1 {
		l.after(l.about(l.shape.latency), l.deliver)
	}
}

// Send implements quorum.Link.
func (l *link) Send(p quorum.Packet) {
	if l.closed {
		return
	}
	l.checkSent(p)
	l.owner.undispatched = true
	if last := len(l.queue) - 1; last >= 0 && l.queue[last].data != nil && (last > 2 || l.chance(0.7)) {
		l.queue[last].data = p.Append(l.queue[last].data)
	} else {
		l.push(&segment{data: p.Append(nil)})
	}
}

// Stream implements replica.StreamLink.
func (l *link) Stream(write func(io.Writer) error) {
	l.later(l.about(l.shape.latency), func() {
		if l.closed {
			return
		}
		var out bytes.Buffer
		err := write(&out)
		if !l.survive(nil) {
			return
		}
		l.report["history from disk"]++
		if err != nil {
			l.log.Info().Err(err).Msg("history")
			l.cut()
		} else if out.Len() > 0 {
			l.push(&segment{data: out.Bytes()})
		}
	})
}

// Backlog implements quorum.Link.
func (l *link) Backlog() (bytes int) {
	for _, s := range l.queue {
		bytes += len(s.data)
	}
	return bytes
}

// Close implements quorum.Link.
func (l *link) Close() {
	if !l.closed {
		l.closed = true
		l.owner.links = slices.DeleteFunc(slices.Clone(l.owner.links), func(other *link) bool { return other == l })
		l.push(&segment{closes: true})
	}
}

// loseTail drops some of what has not arrived.
func (l *link) loseTail() {
	if len(l.queue) > 0 {
		for _, s := range l.queue[l.rand.IntN(len(l.queue)+1):] {
			s.data = nil
		}
	}
}

func (l *link) die() {
	l.loseTail()
	if l.dark {
		l.closed = true
		l.network.halfOpen = append(l.network.halfOpen, l)
		return
	}
	l.Close()
}

// cut resets the connection under a live process.
func (l *link) cut() {
	l.loseTail()
	l.Close()
	l.after(0, func() { l.run(l.owner, l.reportClosed) })
}

func (l *link) reportClosed() {
	l.Close()
	l.step(func() { l.core.Node().LinkClosed(l, errReset) })
}

func (l *link) deliver() {
	far := l.far
	if l.route(l.id, far.id).blocked {
		l.network.held = append(l.network.held, l)
		return
	}
	s := l.queue[0]
	if l.queue = l.queue[1:]; len(l.queue) > 0 {
		l.after(l.about(l.shape.latency/2), l.deliver)
	}
	switch {
	case s.opens && far.dark:
		far.closed = true
		l.network.halfOpen = append(l.network.halfOpen, far)
	case s.opens && far.process == nil:
		far.closed = true
		far.push(&segment{closes: true})
	case s.opens:
		far.owner = far.process
		far.links = append(far.links, far)
		far.run(far.owner, func() { far.step(func() { far.core.Node().Accept(far) }) })
	case s.closes:
		far.run(far.owner, far.reportClosed)
	default:
		far.run(far.owner, func() { far.receive(s.data) })
	}
}

func (l *link) receive(data []byte) {
	if l.closed {
		return
	}
	slice := jute.NewDecoder(data)
	d := quorum.PacketDecoder{Decoder: &slice}
	// A sync is sometimes cut short, even inside a segment.
	for len(d.Rest()) > 0 && l.owner == l.process {
		l.step(func() {
			for n := 1 + l.rand.IntN(64); n > 0 && len(d.Rest()) > 0; n-- {
				p := d.Next()
				l.require(d.Err() == nil, "packet: %v", d.Err())
				l.checkReceived(p)
				if p.Type != quorum.Snap {
					l.core.Node().Receive(l, p)
					clear(p.Data) // a real link reuses the memory
					continue
				}
				tree, err := l.core.ReadSnapshot(p, d.Decoder)
				l.require(err == nil, "snapshot: %v", err)
				l.core.ReceiveSnapshot(l, p, tree)
			}
			l.core.Node().LinkActive(l)
		})
		if !l.calm && !l.wire.newLeader && l.owner == l.process && l.chance(0.02) {
			l.report["sync interrupted"]++
			l.cut()
			return
		}
	}
}
