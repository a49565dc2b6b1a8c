package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/history"
	raw "github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	ephemeralsRoot = "/ephemerals"
	ownerTimeout   = 2 * time.Second
)

func listEphemerals(c *client) { c.listLatest(ephemeralsRoot) }

// An owner is one session with one ephemeral. It uses the raw client, since
// go-zookeeper does not tell whether a close was acknowledged.
type owner struct {
	*client
	hello protocol.Handshake
	conn  *raw.Conn // nil between connections
}

func ownEphemerals(ctx context.Context, c *client) {
	for ctx.Err() == nil {
		o := &owner{client: c, hello: raw.NewSession(ownerTimeout)}
		o.live(ctx)
		o.hangUp()
	}
}

// live creates the ephemeral, keeps the session for a while on one server after
// another, and then closes it or leaves it to expire.
func (o *owner) live(ctx context.Context) {
	o.load.pacer.wait(ctx)
	op := o.begin(history.Open, "")
	err := o.dial()
	op.Session, op.Number = o.hello.Session, int64(o.hello.TimeoutMs)*int64(time.Millisecond)
	if !o.end(op, err) {
		return
	}
	create := protocol.Op{
		Code: protocol.OpCreate, Path: fmt.Append(nil, ephemeralsRoot, "/", o.unique()),
		Mode: protocol.Ephemeral, ACL: protocol.AppendACL(nil, protocol.OpenACL()),
	}
	// This goes on after a Stop, so that the create cannot arrive after it.
	for {
		err = o.call(history.Create, create)
		if outcome(err) != history.Unknown || errors.Is(err, protocol.ErrSessionExpired) || o.load.aborted.Err() != nil {
			break
		}
		time.Sleep(redialPause)
	}
	for beats := o.random.IntN(30); beats > 0 && ctx.Err() == nil && !errors.Is(err, protocol.ErrSessionExpired); beats-- {
		if o.load.pacer.wait(ctx); o.random.IntN(10) == 0 {
			o.hangUp()
		}
		err = o.call(history.Write, protocol.Op{Code: protocol.OpSetData, Path: []byte(ephemeralsRoot), Version: -1})
	}
	if o.random.IntN(3) > 0 {
		_ = o.call(history.Close, protocol.Op{Code: protocol.OpCloseSession}) // the history has the outcome
	}
}

func (o *owner) dial() error {
	ctx, cancel := context.WithTimeout(o.load.aborted, ownerTimeout)
	defer cancel()
	conn, err := raw.Dial(ctx, o.load.Servers[o.random.IntN(len(o.load.Servers))], o.hello)
	if err == nil {
		conn.Timeout = ownerTimeout
		o.conn, o.hello = conn, conn.Resume()
	}
	return err
}

func (o *owner) hangUp() {
	if o.conn != nil {
		o.conn.Close()
		o.conn, o.hello = nil, o.conn.Resume()
	}
}

func (o *owner) call(kind string, request protocol.Op) error {
	if o.conn == nil {
		if err := o.dial(); err != nil {
			return err
		}
	}
	op := o.begin(kind, string(request.Path))
	op.Session = o.hello.Session
	var reply raw.Frame
	var err error
	if request.Code == protocol.OpCloseSession {
		reply, err = o.conn.Call(request.Code, nil)
	} else {
		reply, err = o.conn.Do(request)
	}
	if err == nil {
		err = reply.Err()
	}
	if !o.end(op, err) {
		o.hangUp()
	}
	return err
}
