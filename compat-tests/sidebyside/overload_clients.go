package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	sharedPath = "/shared"
	megabyte   = 1_000_000
	// crowdWorkers stays under Apache's listen backlog of 50.
	crowdWorkers = 32
)

// A crowd is many sessions that use sharedPath.
type crowd []*client.Conn

func (t *trial) gather(ctx context.Context, count int) (crowd, error) {
	if err := do(t.admin, createOp(sharedPath, protocol.Persistent)); err != nil {
		return nil, err
	}
	conns := make(crowd, count)
	return conns, inParallel(count, crowdWorkers, func(i int) (err error) {
		conns[i], err = t.open(ctx)
		return err
	})
}

func (c crowd) each(f func(*client.Conn) error) error {
	return inParallel(len(c), crowdWorkers, func(i int) error { return f(c[i]) })
}

func (c crowd) watch() error {
	return c.each(func(conn *client.Conn) error { return do(conn, getOp(sharedPath, true)) })
}

// fire makes one change, and waits until everyone has heard of it.
func (c crowd) fire() error {
	if err := do(c[0], setOp(sharedPath, nil)); err != nil {
		return err
	}
	if len(c[0].TakeEvents()) != 1 {
		return errors.New("the writer's own watch did not fire")
	}
	return c[1:].each(awaitEvent)
}

func (t *trial) connections(ctx context.Context) error {
	count, label := t.sized(10_000, "%s connections with sessions and watches")
	idle, err := residentBytes(t.server)
	if err != nil {
		return err
	}
	noteCost := func() error {
		peak, err := peakResidentBytes(t.server)
		t.note = fmt.Sprintf("%.1f KiB a connection", (peak-idle)/float64(count)/1024)
		return err
	}
	var conns crowd
	err = t.step(ctx, label, func() (err error) {
		if conns, err = t.gather(ctx, count); err != nil {
			return err
		}
		return cmp.Or(conns.watch(), noteCost())
	})
	if err != nil {
		return err
	}
	err = t.step(ctx, "All of them reconnect at once", func() error {
		_ = conns.each((*client.Conn).Close)
		err := inParallel(count, count, func(i int) (err error) {
			if conns[i], err = resume(ctx, conns[i], t.server.Addr); err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { conns[i].Close() })
			return restoreWatch(conns[i], sharedPath)
		})
		return cmp.Or(err, noteCost())
	})
	if err != nil {
		return err
	}
	return conns.fire()
}

func (t *trial) fanOut(ctx context.Context) error {
	count, label := t.sized(10_000, "One change fires %s watches")
	conns, err := t.gather(ctx, count)
	if err != nil {
		return err
	}
	if err := conns.watch(); err != nil {
		return err
	}
	return t.step(ctx, label, conns.fire)
}

// flood has every session send an operation many times, and read no reply.
func (c crowd) flood(op protocol.Op, times, perFlush int) error {
	body := op.Append(nil)
	return inParallel(len(c), len(c), func(i int) (err error) {
		c[i].Timeout = time.Hour // a server may hold writers back until the scenario's limit
		for n := 1; n <= times && err == nil; n++ {
			if c[i].Send(op.Code, body); n%perFlush == 0 {
				err = c[i].Flush()
			}
		}
		return err
	})
}

func (t *trial) unreadReads(ctx context.Context) error {
	const each = 1000
	count, label := t.sized(200, "%s clients send 1,000 reads of 1 MB and read nothing")
	conns, err := t.gather(ctx, count)
	if err = cmp.Or(err, do(t.admin, setOp(sharedPath, make([]byte, megabyte)))); err != nil {
		return err
	}
	return t.step(ctx, label, func() error {
		return cmp.Or(conns.flood(getOp(sharedPath, false), each, each), t.hold(ctx), do(t.admin, getOp(sharedPath, false)))
	})
}

func (t *trial) unreadWrites(ctx context.Context) error {
	const each = 20
	count, label := t.sized(200, "%s clients send 20 writes of 1 MB and read nothing")
	conns, err := t.gather(ctx, count)
	if err != nil {
		return err
	}
	return t.step(ctx, label, func() error {
		if err := conns.flood(setOp(sharedPath, make([]byte, megabyte)), each, 1); err != nil {
			return err
		}
		observer, err := t.open(ctx)
		for stat := (protocol.Stat{}); err == nil && int(stat.Version) < count*each; time.Sleep(10 * time.Millisecond) {
			stat, err = statOf(observer, sharedPath)
		}
		return err
	})
}

func (t *trial) stalledWatcher(ctx context.Context) error {
	count, label := t.sized(200_000, "A recursive watcher reads none of %s events of 1 kB")
	path := sharedPath + "/" + strings.Repeat("x", 1000)
	conns, err := t.gather(ctx, 1)
	if err != nil {
		return err
	}
	watcher := conns[0]
	if err := do(watcher, createOp(path, protocol.Persistent), watchTreeOp(sharedPath)); err != nil {
		return err
	}
	return t.step(ctx, label, func() error {
		if err := pipeline(t.admin, count, func(int) protocol.Op { return setOp(path, nil) }); err != nil {
			return err
		}
		heard := 0
		for heard < count && awaitEvent(watcher) == nil {
			heard++
		}
		if t.note = "every event was kept"; heard < count {
			t.note = "disconnected after " + bench.FormatCount(float64(heard)) + " events"
		}
		return nil
	})
}

func (t *trial) silent(ctx context.Context) error {
	count, label := t.sized(10_000, "%s connections send nothing, or half a handshake")
	hello := client.NewSession(longestSession)
	frame := hello.AppendRequest(nil)
	sockets := make([]net.Conn, count)
	return t.step(ctx, label, func() error {
		err := inParallel(count, crowdWorkers, func(i int) (err error) {
			if sockets[i], err = new(net.Dialer).DialContext(ctx, "tcp", t.server.Addr); err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { sockets[i].Close() })
			_, err = sockets[i].Write(frame[:i%2*len(frame)/2])
			return err
		})
		if err != nil {
			return err
		}
		err = t.hold(ctx)
		var closed atomic.Int64
		_ = inParallel(count, count/10+1, func(i int) error {
			_ = sockets[i].SetReadDeadline(time.Now().Add(100 * time.Millisecond))
			if _, err := sockets[i].Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
				closed.Add(1)
			}
			return nil
		})
		t.note = "the server closed " + bench.FormatCount(float64(closed.Load()))
		return err
	})
}

func (t *trial) halfFrames(ctx context.Context) error {
	count, label := t.sized(1000, "%s sessions send half of a 1 MB request")
	conns, err := t.gather(ctx, count)
	if err != nil {
		return err
	}
	half := jute.AppendBuffer(nil, make([]byte, megabyte))[:megabyte/2]
	return t.step(ctx, label, func() error {
		// A server is free to stop reading these, or to close them.
		_ = inParallel(count, count, func(i int) error {
			conns[i].Timeout = time.Second
			conns[i].SendRaw(half)
			_ = conns[i].Flush()
			return nil
		})
		return cmp.Or(t.hold(ctx), do(t.admin, getOp(sharedPath, false)))
	})
}
