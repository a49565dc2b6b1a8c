package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func createOp(path string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: protocol.AppendACL(nil, protocol.OpenACL()), Mode: mode}
}

func getOp(path string, watch bool) protocol.Op {
	return protocol.Op{Code: protocol.OpGetData, Path: []byte(path), Watch: watch}
}

func setOp(path string, data []byte) protocol.Op {
	return protocol.Op{Code: protocol.OpSetData, Path: []byte(path), Data: data, Version: protocol.AnyVersion}
}

func deleteOp(path string) protocol.Op {
	return protocol.Op{Code: protocol.OpDelete, Path: []byte(path), Version: protocol.AnyVersion}
}

func syncOp() protocol.Op { return protocol.Op{Code: protocol.OpSync, Path: []byte("/")} }

func watchTreeOp(path string) protocol.Op {
	const persistentRecursive = 1
	return protocol.Op{Code: protocol.OpAddWatch, Path: []byte(path), WatchKind: persistentRecursive}
}

// do runs the operations one by one. All must succeed.
func do(conn *client.Conn, ops ...protocol.Op) error {
	for _, op := range ops {
		reply, err := conn.Do(op)
		if err = cmp.Or(err, reply.Err()); err != nil {
			return err
		}
	}
	return nil
}

func statOf(conn *client.Conn, path string) (protocol.Stat, error) {
	reply, err := conn.Do(protocol.Op{Code: protocol.OpExists, Path: []byte(path)})
	d := jute.NewDecoder(reply.Body)
	return protocol.DecodeStat(&d), cmp.Or(err, reply.Err())
}

// expectCount sends a request whose reply begins with a count.
func expectCount(conn *client.Conn, code protocol.Opcode, path string, want int) error {
	reply, err := conn.Do(protocol.Op{Code: code, Path: []byte(path)})
	if err = cmp.Or(err, reply.Err()); err != nil {
		return err
	}
	d := jute.NewDecoder(reply.Body)
	if got := int(d.Int32()); got != want {
		return fmt.Errorf("%s has %d znodes under it, not %d", path, got, want)
	}
	return nil
}

// pipeline runs count operations, a window at a time. All must succeed.
func pipeline(conn *client.Conn, count int, nth func(int) protocol.Op) error {
	const window = 256
	for first := 0; first < count; first += window {
		batch := min(window, count-first)
		for i := range batch {
			op := nth(first + i)
			conn.Send(op.Code, op.Append(nil))
		}
		if err := conn.Flush(); err != nil {
			return err
		}
		for range batch {
			reply, err := conn.Next()
			if err = cmp.Or(err, reply.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// resume keeps trying for a session's lifetime, as clients do: a listen queue may
// overflow, and a server refuses a client that has seen more than it has.
func resume(ctx context.Context, old *client.Conn, addr string) (*client.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(old.Session.TimeoutMs)*time.Millisecond)
	defer cancel()
	for pause := time.Millisecond; ; pause *= 2 {
		conn, err := client.Dial(ctx, addr, old.Resume())
		if err == nil || errors.Is(err, protocol.ErrSessionExpired) || sleep(ctx, pause) != nil {
			return conn, err
		}
	}
}

// restoreWatch sets a data watch again on a resumed session.
func restoreWatch(conn *client.Conn, path string) error {
	body := jute.AppendInt64(nil, int64(conn.Resume().LastZxid))
	for _, paths := range [][]string{{path}, {}, {}} {
		body = jute.AppendStrings(body, paths)
	}
	reply, err := conn.Call(protocol.OpSetWatches, body)
	return cmp.Or(err, reply.Err())
}

func awaitEvent(conn *client.Conn) error {
	frame, err := conn.Next()
	if err == nil && frame.Xid != protocol.XidEvent {
		return errors.New("a reply came in place of a watch event")
	}
	return err
}

// inParallel calls f for each number below count, until one call fails.
func inParallel(count, atOnce int, f func(int) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return f(i) })
	}
	return group.Wait()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
