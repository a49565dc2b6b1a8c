package peer

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

const (
	// maxQueuedVotes wait for a connection; older ones are out of date anyway.
	maxQueuedVotes = 4
	// maxOutsiders bounds the correspondents that are not members.
	maxOutsiders = 64
	// dialBackWait is how long a higher id gets to return a call.
	dialBackWait = 20 * time.Millisecond
)

// A correspondent is another server that this one exchanges votes with. Of two
// servers, only the higher id's connection is kept; a dial from the lower one
// asks for a call back. Its fields are guarded by the network's lock.
type correspondent struct {
	id        int64
	member    bool
	addresses []string
	ctx       context.Context
	forget    context.CancelFunc
	wake      nudge.Nudge

	conn       net.Conn
	cancelDial context.CancelFunc
	callBack   bool
	queue      [][]byte
	last       []byte // repeated on a new connection, since it may have been lost
}

// correspondent finds or starts one. The caller holds the lock.
func (n *Network) correspondent(id int64) *correspondent {
	if c := n.voters[id]; c != nil {
		return c
	}
	c := &correspondent{id: id, wake: nudge.New(), cancelDial: func() {}}
	c.ctx, c.forget = context.WithCancel(n.ctx)
	n.voters[id] = c
	n.workers.Go(func() { n.sendVotes(c) })
	return c
}

// makeRoomForOutsider forgets one outsider if there are too many.
func (n *Network) makeRoomForOutsider() {
	outsiders := 0
	for id, c := range n.voters {
		if c.member {
			continue
		}
		if outsiders++; outsiders >= maxOutsiders {
			c.forget()
			delete(n.voters, id)
		}
	}
}

// SendVote queues a vote.
func (n *Network) SendVote(to int64, vote quorum.Vote) {
	frame, mark := jute.BeginBuffer(nil)
	frame = jute.EndBuffer(vote.Append(frame), mark)
	n.mu.Lock()
	defer n.mu.Unlock()
	if c := n.voters[to]; c != nil {
		c.queue, c.last = append(c.queue[max(0, len(c.queue)+1-maxQueuedVotes):], frame), frame
		c.wake.Send()
	}
}

// sendVotes owns a correspondent's dials and writes.
func (n *Network) sendVotes(c *correspondent) {
	for pause(c.ctx, c.wake, nil) {
		n.mu.Lock()
		conn, votes := c.conn, net.Buffers(c.queue)
		needed := len(votes) > 0 || c.callBack
		if conn != nil {
			c.queue = nil
		}
		n.mu.Unlock()
		if conn == nil && needed {
			n.call(c)
		} else if len(votes) > 0 {
			_ = conn.SetWriteDeadline(time.Now().Add(connectTimeout))
			if _, err := votes.WriteTo(conn); err != nil {
				conn.Close()
			}
		}
	}
}

// pause waits for a signal or a time, and reports whether to go on.
func pause(ctx context.Context, wake <-chan struct{}, until <-chan time.Time) bool {
	select {
	case <-wake:
	case <-until:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (n *Network) call(c *correspondent) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	n.mu.Lock()
	c.cancelDial, c.callBack = cancel, false
	addresses, hello := c.addresses, encodeHello(n.ID, electionAddresses(n.self), n.MultiAddress)
	n.mu.Unlock()

	conn, err := n.connect(ctx, addresses, hello)
	if err != nil {
		if ctx.Err() == nil {
			n.Log.Debug().Err(err).Int64("server", c.id).Msg("cannot reach an election port")
			n.mu.Lock()
			c.queue = nil
			n.mu.Unlock()
			n.handler.Unreachable(c.id)
		}
		return
	}
	if n.ID < c.id {
		conn.Close()
		// Calling again too soon would cut the connection that is on its way.
		pause(ctx, nil, time.After(dialBackWait))
		return
	}
	n.use(c, conn)
	n.workers.Go(func() { n.readVotes(c, conn) })
}

// use replaces a correspondent's connection.
func (n *Network) use(c *correspondent, conn net.Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn, c.callBack = conn, conn == nil
	if len(c.queue) == 0 && c.last != nil {
		c.queue = [][]byte{c.last}
	}
	if conn != nil {
		c.cancelDial()
	}
	c.wake.Send()
}

// serveVoter handles a connection to the election port.
func (n *Network) serveVoter(socket net.Conn, leaveLobby func()) {
	defer socket.Close()
	defer context.AfterFunc(n.ctx, func() { socket.Close() })()
	conn, id, addresses, err := n.greetVoter(socket)
	leaveLobby()
	if err != nil {
		n.logBadPeer(socket, err, closingElection)
		return
	}

	n.mu.Lock()
	if n.voters[id] == nil {
		n.makeRoomForOutsider()
	}
	c := n.correspondent(id)
	if !c.member {
		c.addresses = addresses
	}
	n.mu.Unlock()
	if id < n.ID {
		n.use(c, nil)
		return
	}
	n.use(c, conn)
	n.readVotes(c, conn)
}

// greetVoter learns who is calling. Nothing that it says counts until SASL is over.
func (n *Network) greetVoter(socket net.Conn) (conn net.Conn, id int64, addresses []string, err error) {
	if conn, err = n.acceptTLS(socket); err != nil {
		return nil, 0, nil, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(connectTimeout))
	if id, addresses, err = readHello(conn); err != nil {
		return nil, 0, nil, err
	}
	if id == n.ID {
		return nil, 0, nil, errors.New("it claims this server's id")
	}
	_ = conn.SetReadDeadline(time.Time{})
	conn, err = n.acceptSASL(conn)
	return conn, id, addresses, err
}

func (n *Network) readVotes(c *correspondent, conn net.Conn) {
	defer context.AfterFunc(c.ctx, func() { conn.Close() })()
	vote, err := readVote(conn)
	for ; err == nil; vote, err = readVote(conn) {
		n.handler.Vote(c.id, vote)
	}
	n.logBadPeer(conn, err, closingElection)
	conn.Close()
	n.mu.Lock()
	defer n.mu.Unlock()
	if c.conn == conn {
		c.conn = nil
	}
}

const closingElection = "closing an election connection"

// logBadPeer keeps quiet about connections that merely ended.
func (n *Network) logBadPeer(conn net.Conn, err error, message string) {
	var socket *net.OpError
	if !errors.Is(err, io.EOF) && (!errors.As(err, &socket) || socket.Timeout() || socket.Op == "remote error") {
		n.Log.Warn().Err(err).Stringer("remote", conn.RemoteAddr()).Msg(message)
	}
}
