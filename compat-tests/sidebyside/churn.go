package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	visitInterval = 70 * time.Millisecond
	visitTimeout  = 10 * time.Second
	churnZnodes   = 1000
)

func churnPath(i int) string { return fmt.Sprint(sharedPath, "/", i) }

// churn is the soak's paced load: short visits, and on each server a session
// that stays and watches them. It returns how many visits there were.
func churn(ctx context.Context, servers []string) (visits int, err error) {
	var residents []*client.Conn
	for _, addr := range servers {
		conn, err := client.Dial(ctx, addr, client.NewSession(longestSession))
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		residents = append(residents, conn)
	}
	err = cmp.Or(do(residents[0], createOp(sharedPath, protocol.Persistent)),
		pipeline(residents[0], churnZnodes, func(i int) protocol.Op { return createOp(churnPath(i), protocol.Persistent) }))
	for _, conn := range residents {
		err = cmp.Or(err, do(conn, watchTreeOp(sharedPath)))
	}
	pace := time.NewTicker(visitInterval)
	defer pace.Stop()
	for ; err == nil && ctx.Err() == nil; visits++ {
		<-pace.C
		here, next := visits%len(servers), (visits+1)%len(servers)
		err = cmp.Or(do(residents[here], syncOp()),
			visit(context.WithoutCancel(ctx), visits, servers[here], servers[next]))
		if len(residents[here].TakeEvents()) == 0 && visits > 0 && err == nil {
			err = fmt.Errorf("the watcher on %s heard nothing", servers[here])
		}
	}
	return visits, err
}

// visit works in a new session, moves it to another server, and then closes it
// or leaves it to expire. Its own paths are never used again.
func visit(ctx context.Context, n int, first, second string) error {
	conn, err := client.Dial(ctx, first, client.NewSession(visitTimeout))
	if err != nil {
		return err
	}
	own, watched := fmt.Sprint(sharedPath, "/visit-", n), churnPath(rand.N(churnZnodes))
	ops := []protocol.Op{
		createOp(own+"-ephemeral", protocol.Ephemeral), createOp(own, protocol.Persistent), deleteOp(own),
		watchTreeOp(own + "-never"), {Code: protocol.OpGetChildren, Path: []byte(watched), Watch: true},
	}
	for range 10 {
		ops = append(ops, setOp(churnPath(rand.N(churnZnodes)), make([]byte, rand.N(1000))))
	}
	for range 30 {
		ops = append(ops, getOp(churnPath(rand.N(churnZnodes)), rand.N(2) == 0))
	}
	if err := errors.Join(pipeline(conn, len(ops), func(i int) protocol.Op { return ops[i] }), conn.Close()); err != nil {
		return err
	}
	if conn, err = resume(ctx, conn, second); err != nil {
		return err
	}
	defer conn.Close()
	if err := cmp.Or(restoreWatch(conn, watched), do(conn, setOp(watched, nil))); err != nil {
		return err
	}
	if len(conn.TakeEvents()) != 1 {
		return errors.New("a watch did not follow its session to another server")
	}
	if n%4 == 0 {
		return nil
	}
	return conn.CloseSession()
}
