package workload

import (
	"encoding/binary"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/protocol"
)

const redialPause = 100 * time.Millisecond

// A session is a go-zookeeper connection that ends when its session expires.
// Left alone, the library would send waiting requests in a new session.
type session struct {
	*zk.Conn
	servers []string
	dialled bool // since the last handshake
	id      int64
	ended   atomic.Bool
	wire    atomic.Pointer[wire]
	// watching promises that some watch is set for the rest of the session.
	watching atomic.Bool
	// sent is signalled when a request goes on the wire.
	sent chan struct{}
}

func newSession(servers []string, timeout time.Duration) (s *session, err error) {
	s = &session{sent: make(chan struct{}, 1)}
	s.Conn, _, err = zk.Connect(servers, timeout,
		zk.WithHostProvider(s), zk.WithDialer(s.dial), zk.WithMaxConnBufferSize(64<<10),
		zk.WithLogger(log.New(io.Discard, "", 0)),
		zk.WithEventCallback(func(e zk.Event) {
			if e.State == zk.StateExpired {
				s.ended.Store(true)
			}
		}))
	return s, err
}

// Close ends the session, if its server can be reached.
func (s *session) Close() {
	s.ended.Store(true)
	s.Conn.Close()
}

// Init implements zk.HostProvider.
func (s *session) Init(servers []string) error {
	s.servers = servers
	return nil
}

// Len implements zk.HostProvider.
func (s *session) Len() int { return len(s.servers) }

// Connected implements zk.HostProvider.
func (s *session) Connected() { s.dialled = false }

// Next implements zk.HostProvider. Only on giveUp does the library fail the
// waiting requests, notice a Close, or sleep for a second.
func (s *session) Next() (server string, giveUp bool) {
	if s.dialled {
		time.Sleep(redialPause)
	}
	s.dialled = true
	return s.servers[rand.IntN(len(s.servers))], s.ended.Load()
}

func (s *session) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	if s.ended.Load() {
		return nil, net.ErrClosed
	}
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	s.wire.Store(&wire{Conn: conn, sent: s.sent, holding: s.watching.Load()})
	return s.wire.Load(), nil
}

// move drops the connection, so that the session resumes on any server.
func (s *session) move() {
	if w := s.wire.Load(); w != nil {
		w.Close()
	}
}

// A wire sends setWatches before any other request, as the Java client does.
// go-zookeeper lets requests overtake it, and then loses events by its own fault.
type wire struct {
	net.Conn
	sent    chan<- struct{}
	greeted bool
	holding bool
	held    []byte
}

// Write is given whole frames.
func (w *wire) Write(frame []byte) (int, error) {
	if !w.greeted {
		w.greeted = true
		return w.Conn.Write(frame)
	}
	op := protocol.Opcode(binary.BigEndian.Uint32(frame[8:]))
	if op != protocol.OpPing {
		select {
		case w.sent <- struct{}{}:
		default:
		}
	}
	if !w.holding {
		return w.Conn.Write(frame)
	}
	if op != protocol.OpSetWatches {
		w.held = append(w.held, frame...)
		return len(frame), nil
	}
	w.holding = false
	_, err := w.Conn.Write(slices.Concat(frame, w.held))
	return len(frame), err
}

// keepWatching sets a watch that never fires, so that each later connection is
// sure to send setWatches. Call it before setting any other.
func (s *session) keepWatching() error {
	if s.watching.Load() {
		return nil
	}
	_, _, _, err := s.ExistsW("/never")
	s.watching.Store(err == nil)
	return err
}
