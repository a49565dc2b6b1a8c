package server

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/protocol"
)

const (
	handshakeTimeout = 10 * time.Second
	// lingerTime is how long a closed connection may take to send its last replies.
	lingerTime = 500 * time.Millisecond
)

// A socket is one client's connection. Its goroutine reads, and writes the
// replies that it can give at once. Other replies start a second goroutine,
// which ends when they are sent.
type socket struct {
	server  *Server
	conn    net.Conn
	source  netip.Addr
	session *session.Conn
	resume  nudge.Nudge
	writers sync.WaitGroup
	// allowPlain is false on the port that takes only TLS.
	allowPlain bool

	mu sync.Mutex
	// writing is set while some goroutine sends, and again if it must look once more.
	writing, again   bool
	lingering, ended bool
	patience         time.Duration
	writeDeadline    time.Time
}

func (s *Server) newSocket(conn net.Conn) *socket {
	k := &socket{server: s, conn: conn, resume: nudge.New(), patience: handshakeTimeout}
	if remote, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		k.source = remote.AddrPort().Addr().Unmap().WithZone("")
	}
	k.session = s.Hub.Connect(k, []protocol.Identity{{Scheme: "ip", ID: ipText(k.source)}})
	return k
}

// ipText writes an address as Java does, with no run of zeros left out.
func ipText(ip netip.Addr) string {
	if !ip.Is6() {
		return ip.String()
	}
	groups := strings.Split(ip.StringExpanded(), ":")
	for i, group := range groups {
		groups[i] = cmp.Or(strings.TrimLeft(group, "0"), "0")
	}
	return strings.Join(groups, ":")
}

// Resume wakes a paused reader.
func (k *socket) Resume() { k.resume.Send() }

func (k *socket) serve() {
	in := input{pool: k.server.buffers, budget: k.server.largeFrames}
	k.closeInTurn(k.readRequests(&in))
	in.release()
	in.pool.Put(in.buf)
	k.mu.Lock()
	k.ended = true
	k.mu.Unlock()
	k.writers.Wait()
	k.conn.Close()
	if cause := k.session.Cause(); cause != nil {
		k.server.Log.Warn().Err(cause).Stringer("client", k.conn.RemoteAddr()).Msg("closed a connection")
	}
}

// readRequests returns a cause only if the client was at fault.
func (k *socket) readRequests(in *input) error {
	if ok, cause := k.secure(); !ok {
		return cause
	}
	_ = k.conn.SetReadDeadline(time.Now().Add(handshakeTimeout))
	if err := k.fill(in, 4); err != nil {
		return silence(err, "no handshake came in time")
	}
	if word := string(in.unread()[:4]); isWord(word) {
		return k.answerWord(word, in)
	}
	for greeted, timed := false, true; ; {
		fed := k.session.Feed(in.unread())
		if len(fed.Requests) > 0 {
			k.server.Replica.Submit(k.session, fed.Requests)
		}
		if in.consumed += fed.Consumed; !greeted && fed.Consumed > 0 {
			greeted = true
			k.setPatience()
		}
		if fed.Consumed > 0 {
			in.release()
		}
		if k.claimWriting() {
			k.send()
		}
		// A global session's silence is the leader's to judge.
		if timeout, local := k.session.Timeout(); local {
			_ = k.conn.SetReadDeadline(time.Now().Add(timeout))
		} else if greeted && timed {
			timed = false
			_ = k.conn.SetReadDeadline(time.Time{})
		}
		switch {
		case k.session.Closed():
			return nil
		case fed.Paused:
			k.pause(greeted)
		case fed.Need > 0:
			if err := k.fill(in, fed.Need); err != nil {
				return silence(err, "the client was silent for too long")
			}
		}
	}
}

// silence turns a timeout into a cause, and any other end of a socket into none.
func silence(err error, cause string) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New(cause)
	}
	return nil
}

func (k *socket) fill(in *input, need int) error {
	k.session.Hold(false)
	defer k.session.Hold(true)
	for len(in.unread()) < need {
		if in.mustReserve(need) {
			k.session.Hold(true)
			in.reserve(need)
			k.session.Hold(false)
		}
		n, err := k.conn.Read(in.room(need))
		if in.add(n); err != nil && n == 0 {
			return err
		}
	}
	return nil
}

func (k *socket) pause(greeted bool) {
	var electionOver <-chan time.Time
	if !greeted {
		electionOver = time.After(session.ElectionWait / 8)
	}
	select {
	case <-k.resume:
	case <-electionOver:
	}
}

func (k *socket) setPatience() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if timeout, _ := k.session.Timeout(); timeout > 0 {
		k.patience, k.writeDeadline = timeout, time.Time{}
	}
}
