// Package session is what the examples share: a go-zookeeper connection, and a
// loop that carries a recipe through connection loss and session expiry.
package session

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-zookeeper/zk"
)

// A Conn reconnects by itself. When its session expires it opens another,
// which has none of the old one's ephemeral znodes and watches.
type Conn struct {
	*zk.Conn
	ctx context.Context

	mu         sync.Mutex
	changed    chan struct{}   // closed and replaced at every event
	connected  context.Context // nil while there is no connection
	disconnect context.CancelFunc
}

// Main connects to $GOZK_SERVER and calls run with the program's arguments.
// An interrupt ends every Until. The session is closed only when run returns,
// since that hands its locks to others at once.
func Main(run func(c *Conn, args []string) error) {
	servers := flag.String("servers", os.Getenv("GOZK_SERVER"), "host:port,host:port,...")
	timeout := flag.Duration("timeout", 10*time.Second, "session timeout")
	flag.Parse()
	if *servers == "" {
		log.Fatal("give -servers, or run under gozk dev")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second interrupt ends the program at once.
	c := &Conn{ctx: ctx, changed: make(chan struct{})}
	var err error
	if c.Conn, _, err = zk.Connect(strings.Split(*servers, ","), *timeout, zk.WithEventCallback(c.notice)); err == nil {
		err = run(c, flag.Args())
		c.Close()
	}
	stop()
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

// notice sees every event. The channel that zk.Connect returns drops some when it is full.
func (c *Conn) notice(event zk.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if event.Type == zk.EventSession {
		if event.State == zk.StateHasSession {
			c.connected, c.disconnect = context.WithCancel(c.ctx)
		} else if c.connected != nil {
			c.disconnect()
			c.connected = nil
		}
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

// Until calls step now, whenever a watch fires and after every reconnection,
// until step is done or fails for a reason other than the connection.
//
// So step must read what it needs and set its watches each time, and allow that
// an earlier write whose reply was lost has happened. What it has learned holds
// only until connected ends: from then on the session may expire unnoticed.
func (c *Conn) Until(step func(connected context.Context) (done bool, err error)) error {
	for c.ctx.Err() == nil {
		c.mu.Lock()
		connected, changed := c.connected, c.changed
		c.mu.Unlock()
		if connected != nil {
			if done, err := step(connected); !lost(err) && (done || err != nil) {
				return err
			}
		}
		select {
		case <-changed:
		case <-c.ctx.Done():
		}
	}
	return c.ctx.Err()
}

// Retry repeats requests, which must be safe to repeat, until they are answered.
func (c *Conn) Retry(requests func() error) error {
	return c.Until(func(context.Context) (bool, error) { return true, requests() })
}

// lost must not match a step's own failure, as of a file or a dial, since no
// reconnection would follow. go-zookeeper passes on a failed write as it is.
func lost(err error) bool {
	if socket, ok := errors.AsType[*net.OpError](err); ok {
		return socket.Op == "write"
	}
	return errors.Is(err, zk.ErrConnectionClosed) || errors.Is(err, zk.ErrClosing) || errors.Is(err, zk.ErrNoServer) ||
		errors.Is(err, zk.ErrSessionExpired) || errors.Is(err, zk.ErrSessionMoved)
}

// Ensure creates a persistent znode, with its parents, unless it exists.
func (c *Conn) Ensure(name string) error {
	return c.Retry(func() error {
		if exists, _, err := c.Exists(name); exists || err != nil {
			return err
		}
		if err := c.Ensure(path.Dir(name)); err != nil {
			return err
		}
		_, err := c.Create(name, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		return Except(err, zk.ErrNodeExists)
	})
}

// Except returns err unless it is the one that a repeated request may meet.
func Except(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// Claim creates an ephemeral znode unless it exists, watches it, and reports
// whether it is this session's. Call it in a step.
func (c *Conn) Claim(name, data string) (mine bool, watch <-chan zk.Event, err error) {
	for {
		// That it exists proves nothing: it may be from our own create whose reply
		// was lost, or from an earlier session of ours that has yet to expire.
		_, stat, watch, err := c.GetW(name)
		if err == nil {
			return stat.EphemeralOwner == c.SessionID(), watch, nil
		}
		if errors.Is(err, zk.ErrNoNode) {
			_, err = c.Create(name, []byte(data), zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
		}
		if Except(err, zk.ErrNodeExists) != nil {
			return false, nil, err
		}
	}
}
