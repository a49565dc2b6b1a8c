package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/history"
	"github.com/gozk/gozk/protocol"
)

// sessionsRoot holds an ephemeral for each session that writes. Once it is
// empty, no write of unknown outcome can still arrive.
const sessionsRoot = "/sessions"

// connectionLoss is a code that only Apache sends.
const connectionLoss protocol.Code = -4

// A client is one goroutine, with one session at a time.
type client struct {
	*session
	load        *Load
	id          int
	workload    string
	random      *rand.Rand
	readOnly    bool
	counter     int
	stopClosing func() bool
}

// connect makes sure of a session, unless the context ends first.
func (c *client) connect(ctx context.Context) {
	for ctx.Err() == nil && (c.session == nil || c.ended.Load() || c.session.id == 0) {
		if c.session == nil || c.ended.Load() {
			c.disconnect()
			c.open()
		}
		var err error
		if c.readOnly {
			_, _, err = c.Exists("/")
		} else {
			_, err = c.create(fmt.Sprint(sessionsRoot, "/", c.unique()), "", zk.FlagEphemeral)
		}
		if err == nil {
			c.session.id = c.SessionID()
		}
	}
}

func (c *client) open() {
	// The short timeout ends under the longer faults, and the long one seldom does.
	timeout := []time.Duration{3 * time.Second, 8 * time.Second}[c.id%2]
	s, err := newSession(c.load.Servers, timeout)
	if err != nil {
		panic(err) // only for an empty list of servers
	}
	c.session = s
	c.stopClosing = context.AfterFunc(c.load.aborted, s.Close)
}

func (c *client) disconnect() {
	if c.session != nil {
		c.stopClosing()
		c.Close()
		c.session = nil
	}
}

// unique returns a number that no other call in this history returns.
func (c *client) unique() int {
	c.counter++
	return c.id*10_000_000 + c.counter
}

func (c *client) begin(kind, path string) history.Op {
	op := history.Op{Workload: c.workload, Client: c.id, Kind: kind, Path: path, Start: c.load.Recorder.Now()}
	if c.session != nil {
		op.Session = c.session.id
	}
	return op
}

// end records an operation, and reports whether it succeeded.
func (c *client) end(op history.Op, err error) bool {
	op.End, op.Outcome = c.load.Recorder.Now(), outcome(err)
	if err != nil {
		op.Error = err.Error()
	}
	c.load.Recorder.Add(op)
	return err == nil
}

func outcome(err error) history.Outcome {
	is := func(causes ...error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	var socket net.Error
	switch {
	case err == nil:
		return history.OK
	case is(zk.ErrNoNode, zk.ErrNodeExists, zk.ErrBadVersion, protocol.ErrNodeExists):
		return history.Refused
	case is(zk.ErrConnectionClosed, zk.ErrClosing, zk.ErrNoServer, zk.ErrSessionExpired, zk.ErrSessionMoved,
		protocol.ErrSessionExpired, protocol.ErrSessionMoved, connectionLoss, io.EOF, io.ErrUnexpectedEOF),
		errors.As(err, &socket),
		err.Error() == "unknown error: -4": // go-zookeeper's name for a server's ConnectionLoss
		return history.Unknown
	}
	return history.Unexpected
}

func (c *client) create(path, data string, flags int32) (string, error) {
	return c.Create(path, []byte(data), flags, zk.WorldACL(zk.PermAll))
}

// children returns sorted paths.
func (c *client) children(parent string) ([]string, error) {
	names, _, err := c.Children(parent)
	return paths(parent, names), err
}

func paths(parent string, names []string) (sorted []string) {
	for _, name := range names {
		sorted = append(sorted, parent+"/"+name)
	}
	slices.Sort(sorted)
	return sorted
}

// catchUp writes, which unlike sync brings a session up to date under any leader.
func (c *client) catchUp() error {
	_, err := c.Set(sessionsRoot, nil, -1)
	return err
}

// listLatest records the children that a parent has now.
func (c *client) listLatest(parent string) {
	op := c.begin(history.List, parent)
	err := c.catchUp()
	if err == nil {
		op.Paths, err = c.children(parent)
	}
	c.end(op, err)
}
