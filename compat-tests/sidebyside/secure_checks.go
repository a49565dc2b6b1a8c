package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A restriction is a check that requests on a tree's znodes must pass.
type restriction int

const (
	unrestricted restriction = iota
	byACL
	byQuota
)

// checkCosts compares three gozk servers: an open one, one with ACLs and one with a quota.
func (c *comparison) checkCosts(ctx context.Context) (*table, error) {
	var trees []*bench.Tree
	for _, r := range []restriction{unrestricted, byACL, byQuota} {
		cl, err := c.startCluster(ctx, c.programs[0], 0, fmt.Sprint("enforceQuota=", r == byQuota))
		if err != nil {
			return nil, err
		}
		defer cl.discard()
		tree, err := cl.fill(ctx, c.znodes, workloadZnodeSize)
		if err == nil {
			err = r.apply(ctx, tree)
		}
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	t := &table{"What gozk's checks cost", [][]string{{"Pipelined workload", "Open, op/s", "With a digest ACL", "With a hard quota", "Goal"}}}
	for _, name := range []string{"get", "set", "ephemeral"} {
		var rates []rate
		for _, tree := range trees {
			rates = append(rates, workloadRate(ctx, tree, name))
		}
		measured, err := c.inTurn(name, rates)
		if err != nil {
			return nil, err
		}
		row := []string{name, bench.FormatCount(measured[0].median())}
		for _, checked := range measured[1:] {
			for round := range checked {
				checked[round] *= 100 / measured[0][round]
			}
			row = append(row, fmt.Sprintf("%.0f%%", checked.median()))
		}
		t.rows = append(t.rows, append(row, "over 90%"))
	}
	return t, nil
}

// apply also sees the check refuse a request.
func (r restriction) apply(ctx context.Context, tree *bench.Tree) error {
	if r == unrestricted {
		return nil
	}
	conn, err := tree.Dialer.Dial(ctx, tree.Servers[0], client.NewSession(visitTimeout))
	if err != nil {
		return err
	}
	defer conn.Close()
	restrict := restrictByACL
	if r == byQuota {
		restrict = restrictByQuota
	}
	return cmp.Or(restrict(tree, conn, tree.Root()), conn.CloseSession())
}

func childrenOf(conn *client.Conn, path string) (names []string, err error) {
	reply, err := conn.Do(protocol.Op{Code: protocol.OpGetChildren, Path: []byte(path)})
	d := jute.NewDecoder(reply.Body)
	for range d.Count() {
		names = append(names, d.Text())
	}
	return names, cmp.Or(err, reply.Err(), d.Err())
}

func restrictByACL(tree *bench.Tree, conn *client.Conn, root string) error {
	const credential = benchUser + ":" + benchPassword
	tree.LogIn = func(conn *client.Conn) error {
		reply, err := conn.Call(protocol.OpAuth, jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), credential))
		return cmp.Or(err, reply.Err())
	}
	names, err := childrenOf(conn, root+"/data")
	if err != nil {
		return err
	}
	acl := protocol.OpenACL()
	acl[0].Identity = protocol.Identity{Scheme: "digest", ID: auth.DigestID([]byte(credential))}
	protect := func(path string) protocol.Op {
		return protocol.Op{Code: protocol.OpSetACL, Path: []byte(root + path), ACL: protocol.AppendACL(nil, acl)}
	}
	err = pipeline(conn, len(names), func(i int) protocol.Op { return protect("/data/" + names[i]) })
	return cmp.Or(err, do(conn, protect("/temp")), expectRefusal(conn, getOp(root+"/data/"+names[0], false), protocol.ErrNoAuth))
}

// restrictByQuota sets limits that the znodes just fill, and ample ones for ephemerals.
func restrictByQuota(tree *bench.Tree, conn *client.Conn, root string) error {
	const ample = 1 << 30
	limit := func(dir string, count, bytes int) error {
		quota := "/zookeeper/quota" + root + dir
		limits, usage := createOp(quota+"/zookeeper_limits", protocol.Persistent), createOp(quota+"/zookeeper_stats", protocol.Persistent)
		limits.Data = fmt.Appendf(nil, "count=-1,bytes=-1=;byteHardLimit=%d;countHardLimit=%d", bytes, count)
		usage.Data = []byte("count=0,bytes=0")
		return do(conn, createOp(quota, protocol.Persistent), limits, usage)
	}
	return cmp.Or(do(conn, createOp("/zookeeper/quota"+root, protocol.Persistent)),
		limit("/data", tree.Znodes+1, tree.Znodes*tree.Size), limit("/temp", ample, ample),
		expectRefusal(conn, createOp(root+"/data/over", protocol.Persistent), protocol.ErrQuotaExceeded))
}

func expectRefusal(conn *client.Conn, op protocol.Op, want protocol.Code) error {
	reply, err := conn.Do(op)
	if err == nil && reply.Code != want {
		err = fmt.Errorf("%s: got %w, want %w", op.Path, reply.Code, want)
	}
	return err
}
