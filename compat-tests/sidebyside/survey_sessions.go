package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	crowdSize                           = 10_000
	recursiveWatchers, recursiveCreates = 100, 500
	expiringTimeout                     = 4 * time.Second
	pollInterval                        = 2 * time.Millisecond
)

func childOf(dir string, n int) string { return fmt.Sprint(dir, "/", n) }

func (s *subject) sessionRate(ctx context.Context, length time.Duration) ([]float64, error) {
	rate, err := sessionRate(ctx, s.addrs, client.Dialer{}, func(*client.Conn) error { return nil })(length)
	return []float64{rate}, err
}

func (c crowd) leave() error { return c.each((*client.Conn).CloseSession) }

// hear waits for one event, which must be this one.
func hear(conn *client.Conn, kind protocol.EventType, path string) error {
	frame, err := conn.Next()
	if err != nil {
		return err
	}
	if event, err := frame.Event(); err != nil || frame.Xid != protocol.XidEvent || event.Type != kind || event.Path != path {
		return fmt.Errorf("got xid %d and %+v in place of event %d on %s", frame.Xid, event, kind, path)
	}
	return nil
}

// fanOut repeats itself, because gathering its crowd takes far longer than a round.
func (s *subject) fanOut(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	conns, err := s.gather(ctx, s.scaled(crowdSize))
	if err != nil {
		return 0, err
	}
	var times samples
	for range 1 + s.rounds {
		if err := conns.each(func(conn *client.Conn) error { return do(conn, getOp(dir, true)) }); err != nil {
			return 0, err
		}
		took, err := timed(func() error {
			if err := do(admin, setOp(dir, nil)); err != nil {
				return err
			}
			return conns.each(func(conn *client.Conn) error { return hear(conn, protocol.EventDataChanged, dir) })
		})
		if err != nil {
			return 0, err
		}
		times = append(times, float64(took))
	}
	return time.Duration(times[1:].median()), conns.leave()
}

func (s *subject) recursiveWatches(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	conns, err := s.gather(ctx, recursiveWatchers)
	if err != nil {
		return 0, err
	}
	if err := conns.each(func(conn *client.Conn) error { return do(conn, watchTreeOp(dir)) }); err != nil {
		return 0, err
	}
	paths := make([]string, s.scaled(recursiveCreates))
	for i := range paths {
		paths[i] = childOf(dir, i)
	}
	var group errgroup.Group
	for _, conn := range conns {
		group.Go(func() (err error) {
			for i := 0; i < len(paths) && err == nil; i++ {
				err = hear(conn, protocol.EventCreated, paths[i])
			}
			return err
		})
	}
	took, err := timed(func() error {
		return cmp.Or(pipeline(admin, len(paths), func(i int) protocol.Op { return createOp(paths[i], protocol.Ephemeral) }), group.Wait())
	})
	return took, cmp.Or(err, conns.leave())
}

// expiry keeps sessions alive until all have an ephemeral, and then drops them together.
func (s *subject) expiry(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	var alive errgroup.Group
	gathering, gathered := context.WithCancel(ctx)
	err := inParallel(s.scaled(crowdSize), crowdWorkers, func(i int) error {
		conn, err := s.dial(ctx, i, expiringTimeout)
		if err == nil {
			err = do(conn, createOp(childOf(dir, i), protocol.Ephemeral))
		}
		if err == nil {
			alive.Go(func() error { return pingUntil(gathering, conn) })
		}
		return err
	})
	gathered()
	if err = cmp.Or(err, alive.Wait()); err != nil {
		return 0, err
	}
	timeout := time.Now().Add(expiringTimeout)
	if err := cmp.Or(do(admin, syncOp()), expectCount(admin, protocol.OpGetAllChildrenNumber, dir, s.scaled(crowdSize))); err != nil {
		return 0, err
	}
	err = awaitEmpty(ctx, admin, dir)
	// The last ping reached the server a little before its reply was read.
	return max(time.Since(timeout), pollInterval), err
}

// pingUntil leaves its connection open, since closing thousands takes a while.
func pingUntil(ctx context.Context, conn *client.Conn) error {
	for last := false; !last; {
		last = sleep(ctx, expiringTimeout/3) != nil
		conn.SendXid(protocol.XidPing, protocol.OpPing, nil)
		if err := conn.Flush(); err != nil {
			return err
		}
		if reply, err := conn.Next(); err != nil || reply.Err() != nil {
			return cmp.Or(err, reply.Err())
		}
	}
	return nil
}

func awaitEmpty(ctx context.Context, conn *client.Conn, dir string) error {
	for {
		if stat, err := statOf(conn, dir); err != nil || stat.NumChildren == 0 {
			return err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (s *subject) sweepTTLs(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	return s.sweep(ctx, admin, dir, protocol.OpCreateTTL, protocol.PersistentTTL)
}

func (s *subject) sweepContainers(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	return s.sweep(ctx, admin, dir, protocol.OpCreateContainer, protocol.Container)
}

// sweep gives each znode an ephemeral child, so that closing one session leaves them all to be cleaned up.
func (s *subject) sweep(ctx context.Context, admin *client.Conn, dir string, code protocol.Opcode, mode protocol.CreateMode) (time.Duration, error) {
	const perMulti = 100
	owner, err := s.dial(ctx, 0, longestSession)
	if err != nil {
		return 0, err
	}
	total := s.scaled(crowdSize)
	for first := 0; first < total; first += perMulti {
		var ops []protocol.Op
		for i := first; i < min(first+perMulti, total); i++ {
			parent := createOp(childOf(dir, i), mode)
			parent.Code, parent.TTL = code, 1
			ops = append(ops, parent, createOp(childOf(dir, i)+"/child", protocol.Ephemeral))
		}
		reply, err := owner.Call(protocol.OpMulti, protocol.AppendMulti(nil, ops))
		if err = cmp.Or(err, reply.Err()); err != nil {
			return 0, err
		}
	}
	if err := expectCount(owner, protocol.OpGetAllChildrenNumber, dir, 2*total); err != nil {
		return 0, err
	}
	return timed(func() error { return cmp.Or(owner.CloseSession(), awaitEmpty(ctx, admin, dir)) })
}
