package gozookeeper

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/zktest"
)

func TestCreateSetDelete(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c := connect(t, s)
		wantEqual(t, "the path", c.create("/a", "one", 0), "/a")
		_, born := c.get("/a")
		wantEqual(t, "a new stat", *born, zk.Stat{Czxid: born.Czxid, Mzxid: born.Czxid, Pzxid: born.Czxid, Ctime: born.Ctime, Mtime: born.Ctime, DataLength: 3})
		wantError(t, errorOf(c.Create("/a", nil, 0, open)), zk.ErrNodeExists)
		wantError(t, errorOf(c.Create("/none/a", nil, 0, open)), zk.ErrNoNode)

		wantError(t, errorOf(c.Set("/a", nil, 7)), zk.ErrBadVersion)
		large := strings.Repeat("x", 1_000_000)
		if stat := c.set("/a", large); stat.Version != 1 || stat.Mzxid <= born.Mzxid || stat.Czxid != born.Czxid {
			t.Errorf("a set turned %+v into %+v", born, stat)
		}
		c.wantData("/a", large)

		c.create("/a/b", "", 0)
		children, stat, err := c.Children("/a")
		if check(t, err); !slices.Equal(children, []string{"b"}) || stat.Cversion != 1 || stat.NumChildren != 1 {
			t.Errorf("children %q, %+v", children, stat)
		}
		wantError(t, c.Delete("/a", -1), zk.ErrNotEmpty)
		wantError(t, c.Delete("/a/b", 1), zk.ErrBadVersion)
		check(t, c.Delete("/a/b", 0))
		wantError(t, errorOf2(c.Get("/a/b")), zk.ErrNoNode)
		synced, err := c.Sync("/a")
		check(t, err)
		wantEqual(t, "the synced path", synced, "/a")
	})
}

func TestSequentialAndEphemeral(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c, other := connect(t, s), connect(t, s)
		c.create("/q", "", 0)
		wantEqual(t, "the first name", c.create("/q/n", "", zk.FlagSequence), "/q/n0000000000")
		wantEqual(t, "the second name", c.create("/q/n", "", zk.FlagEphemeralSequential), "/q/n0000000001")
		protected, err := c.CreateProtectedEphemeralSequential("/q/p", nil, open)
		check(t, err)
		c.wantOwner(protected)
		c.wantOwner(c.create("/q/e", "", zk.FlagEphemeral))
		wantError(t, errorOf(c.Create("/q/e/child", nil, 0, open)), zk.ErrNoChildrenForEphemerals)
		c.Close()
		eventually(t, "the ephemerals go", func() bool { return !other.has("/q/e") })
		wantTrees(t, map[string]string{"/q": "", "/q/n0000000000": ""}, s)
	})
}

func TestContainersAndTTLsAreSwept(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c := connect(t, s)
		for _, name := range []string{"/emptied", "/full", "/unused"} {
			check(t, errorOf(c.CreateContainer(name, nil, zk.FlagContainer, open)))
		}
		c.create("/full/child", "", 0)
		check(t, c.Delete(c.create("/emptied/child", "", 0), -1))
		check(t, errorOf(c.CreateTTL("/long", nil, zk.FlagTTL, open, time.Hour)))
		short, err := c.CreateTTL("/short", nil, zk.FlagPersistentSequentialWithTTL, open, time.Millisecond)
		check(t, err)
		eventually(t, "the sweep comes", func() bool { return !c.has("/emptied") && !c.has(short) })
		wantTrees(t, map[string]string{"/full": "", "/full/child": "", "/unused": "", "/long": ""}, s)
	}, zktest.WithConfig("-Dznode.container.checkIntervalMs=10"))
}

func TestMultiIsAllOrNothing(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		c := connect(t, s)
		results, err := c.Multi(
			&zk.CreateRequest{Path: "/a", Acl: open},
			&zk.CreateRequest{Path: "/a/n", Acl: open, Flags: zk.FlagSequence},
			&zk.SetDataRequest{Path: "/a", Data: []byte("set")},
			&zk.CheckVersionRequest{Path: "/a", Version: 1},
			&zk.DeleteRequest{Path: "/a/n0000000000"},
		)
		if check(t, err); len(results) != 5 || results[1].String != "/a/n0000000000" || results[2].Stat.Version != 1 {
			t.Errorf("results %+v", results)
		}
		results, err = c.Multi(
			&zk.CreateRequest{Path: "/b", Acl: open},
			&zk.CheckVersionRequest{Path: "/a", Version: 0},
			&zk.DeleteRequest{Path: "/a", Version: -1},
		)
		wantError(t, err, zk.ErrBadVersion)
		if len(results) != 3 || results[0].Error != nil || results[2].Error == nil {
			t.Errorf("results %+v", results)
		}
		wantTrees(t, map[string]string{"/a": "set"}, s)
	})
}

func TestACLs(t *testing.T) {
	eachRole(t, func(t *testing.T, s *zktest.Server) {
		owner, stranger := connect(t, s), connect(t, s)
		wantError(t, errorOf(owner.Create("/secret", nil, 0, zk.AuthACL(zk.PermAll))), zk.ErrInvalidACL)
		check(t, owner.AddAuth("digest", []byte("ann:pw")))
		check(t, errorOf(owner.Create("/secret", []byte("x"), 0, zk.AuthACL(zk.PermAll))))
		acl, _, err := owner.GetACL("/secret")
		if check(t, err); !slices.Equal(acl, zk.DigestACL(zk.PermAll, "ann", "pw")) {
			t.Errorf("the ACL is %v", acl)
		}

		check(t, stranger.AddAuth("digest", []byte("ann:wrong")))
		wantError(t, errorOf2(stranger.Get("/secret")), zk.ErrNoAuth)
		wantError(t, errorOf(stranger.Set("/secret", nil, -1)), zk.ErrNoAuth)
		wantError(t, errorOf(stranger.Create("/secret/child", nil, 0, open)), zk.ErrNoAuth)
		wantError(t, errorOf(stranger.SetACL("/secret", open, -1)), zk.ErrNoAuth)

		acl = append(acl, zk.ACL{Perms: zk.PermRead, Scheme: "ip", ID: "127.0.0.0/8"}, zk.ACL{Perms: zk.PermWrite, Scheme: "ip", ID: "192.0.2.1"})
		wantError(t, errorOf(owner.SetACL("/secret", acl, 3)), zk.ErrBadVersion)
		stat, err := owner.SetACL("/secret", acl, 0)
		check(t, err)
		wantEqual(t, "the ACL's version", stat.Aversion, 1)
		stranger.wantData("/secret", "x")
		wantError(t, errorOf(stranger.Set("/secret", nil, -1)), zk.ErrNoAuth)

		check(t, s.DropConnection(owner.SessionID()))
		owner.settle()
		owner.set("/secret", "credentials are sent again")
		wantError(t, stranger.AddAuth("unknown", nil), zk.ErrAuthFailed)
	})
}

func TestSrvrAndRuok(t *testing.T) {
	t.Parallel()
	standalone, e := zktest.NewServer(t), zktest.NewEnsemble(t, 3)
	leader, followers := roles(t, e)
	for s, mode := range map[*zktest.Server]zk.Mode{standalone: zk.ModeStandalone, leader: zk.ModeLeader, followers[0]: zk.ModeFollower} {
		c := connect(t, s)
		_, stat := c.get(c.create("/n", "", zk.FlagSequence))
		stats, ok := zk.FLWSrvr([]string{s.Addr}, patience)
		if got := stats[0]; !ok || got.Mode != mode || int64(got.Epoch)<<32|int64(got.Counter) != stat.Czxid || got.NodeCount < 5 || got.Connections < 1 {
			t.Errorf("srvr of a %v after zxid %x: %+v", mode, stat.Czxid, got)
		}
	}
	check(t, followers[1].Stop())
	if got := zk.FLWRuok([]string{standalone.Addr, leader.Addr, followers[1].Addr}, patience); !slices.Equal(got, []bool{true, true, false}) {
		t.Errorf("ruok gave %v", got)
	}
}
