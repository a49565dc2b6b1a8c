package gozookeeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

var reconfigurable = zktest.WithConfig("reconfigEnabled=true",
	"DigestAuthenticationProvider.superDigest="+zk.DigestACL(0, "super", "secret")[0].ID)

func connectAsSuper(t *testing.T, servers ...*zktest.Server) *session {
	c := connect(t, servers...)
	check(t, c.AddAuth("digest", []byte("super:secret")))
	return c
}

func specs(servers ...*zktest.Server) (lines []string) {
	for _, s := range servers {
		lines = append(lines, s.Spec())
	}
	return lines
}

func id(s *zktest.Server) string { return strconv.FormatInt(s.ID, 10) }

// mayDisconnect accepts the loss of the reply, as when a reconfig ends an epoch.
func mayDisconnect(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, zk.ErrConnectionClosed) {
		check(t, err)
	}
}

// wantMembers checks that each of the servers lists exactly them, and returns the version.
func wantMembers(t *testing.T, servers ...*zktest.Server) (version int64) {
	t.Helper()
	want := slices.Sorted(slices.Values(specs(servers...)))
	for _, s := range servers {
		var tree map[string]string
		eventually(t, "the config can be read", func() bool {
			tree, _ = s.Tree(protocol.ConfigPath)
			return len(tree) > 0
		})
		lines := strings.Split(tree[protocol.ConfigPath], "\n")
		if got := slices.Sorted(slices.Values(lines[:len(lines)-1])); !slices.Equal(got, want) {
			t.Fatalf("server %d lists %q, want %q", s.ID, got, want)
		}
		check(t, errorOf(fmt.Sscanf(lines[len(lines)-1], "version=%x", &version)))
	}
	return version
}

func TestIncrementalReconfig(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, reconfigurable)
	leader, followers := roles(t, e)
	c, w := connectAsSuper(t, followers[0]), startWriter(t, leader, followers[0])
	version := wantMembers(t, e.Servers()...)
	voter, err := e.AddServer()
	check(t, err)
	observer, err := e.AddObserver()
	check(t, err)

	changed := c.watch("data", protocol.ConfigPath)
	stat, err := c.IncrementalReconfig(specs(voter, observer), []string{id(followers[1])}, version)
	check(t, err)
	changed(zk.EventNodeDataChanged)
	wantEqual(t, "the version", wantMembers(t, leader, followers[0], voter, observer), stat.Mzxid)
	wantError(t, errorOf(c.IncrementalReconfig(nil, []string{id(observer)}, version)), zk.ErrBadVersion)

	// Only with the new voter are there two of three.
	check(t, errors.Join(followers[1].Stop(), leader.Kill(), voter.Restart()))
	w.verify(followers[0], voter, observer)
}

func TestWholeReconfigReplacesEveryServer(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, reconfigurable)
	for range 3 {
		check(t, errorOf(e.AddServer()))
	}
	old, fresh := e.Servers()[:3], e.Servers()[3:]
	c, w := connectAsSuper(t, e.Servers()...), startWriter(t, e.Servers()...)
	c.create("/e", "", zk.FlagEphemeral)
	mayDisconnect(t, errorOf(c.Reconfig(specs(fresh...), -1)))
	wantMembers(t, fresh...)
	for _, s := range old {
		check(t, s.Stop())
	}
	w.awaitMore(20)
	c.wantOwner("/e")
	w.verify(fresh...)
}

func TestReconfigRemovesTheLeader(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 5, reconfigurable)
	old, rest := roles(t, e)
	c, w := connectAsSuper(t, rest...), startWriter(t, rest...)
	mayDisconnect(t, errorOf(c.IncrementalReconfig(nil, []string{id(old)}, -1)))
	wantMembers(t, rest...)
	eventually(t, "another server leads", func() bool {
		leader, _ := roles(t, e)
		return leader != old
	})
	check(t, old.Stop())
	w.verify(rest...)
}

func TestReconfigSwapsRoles(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1), reconfigurable)
	leader, others := roles(t, e)
	demoted, promoted := others[0], others[2]
	c, w := connectAsSuper(t, leader), startWriter(t, e.Servers()...)
	promote := []string{strings.Replace(promoted.Spec(), "observer", "participant", 1)}
	check(t, errorOf(c.IncrementalReconfig(promote, nil, -1)))
	awaitMode(t, "follower", promoted)
	check(t, errorOf(c.IncrementalReconfig([]string{strings.Replace(demoted.Spec(), "participant", "observer", 1)}, nil, -1)))
	awaitMode(t, "observer", demoted)
	check(t, leader.Kill())
	w.verify(others...)
}

func TestOneServerGrowsToThreeAndKeepsItsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e := zktest.NewEnsemble(t, 1, reconfigurable, zktest.WithDir(dir))
	first := e.Servers()[0]
	c, w := connectAsSuper(t, first), startWriter(t, first)
	for range 2 {
		s, err := e.AddServer()
		check(t, err)
		check(t, errorOf(c.IncrementalReconfig(specs(s), nil, -1)))
	}
	version := wantMembers(t, e.Servers()...)
	w.verify(e.Servers()...)
	c.Close()
	for _, s := range e.Servers() {
		check(t, s.Kill())
		static := filepath.Join(dir, id(s), "zoo.cfg")
		dynamic := fmt.Sprintf("%s.dynamic.%x", static, version)
		if text := readFile(t, static); !strings.Contains(text, "dynamicConfigFile="+filepath.ToSlash(dynamic)) || strings.Contains(text, "server.") {
			t.Errorf("%s holds:\n%s", static, text)
		}
		wantEqual(t, dynamic, strings.TrimSpace(readFile(t, dynamic)), strings.Join(specs(e.Servers()...), "\n"))
	}
	check(t, first.Restart())
	wantNoQuorum(t, first)
	check(t, errors.Join(e.Servers()[1].Restart(), e.Servers()[2].Restart()))
	wantEqual(t, "the version after a restart", wantMembers(t, e.Servers()...), version)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestReconfigIsRefused(t *testing.T) {
	t.Parallel()
	disabled := connect(t, zktest.NewEnsemble(t, 3).Servers()...)
	wantError(t, errorOf(disabled.IncrementalReconfig(nil, []string{"1"}, -1)), zk.ErrReconfigDisabled)

	e := zktest.NewEnsemble(t, 3, reconfigurable)
	leader, followers := roles(t, e)
	wantError(t, errorOf(connect(t, followers[0]).IncrementalReconfig(nil, []string{"1"}, -1)), zk.ErrNoAuth)
	c := connectAsSuper(t, followers[0])
	wantError(t, errorOf(c.IncrementalReconfig([]string{"server.4=nonsense"}, nil, -1)), zk.ErrBadArguments)
	wantError(t, errorOf(c.IncrementalReconfig(nil, []string{"1", "2", "3"}, -1)), zk.ErrBadArguments)
	// The new quorum would need a server that has never connected.
	absent := strings.Replace(zktest.NewEnsemble(t, 1).Servers()[0].Spec(), "server.1", "server.4", 1)
	if _, err := c.Reconfig([]string{leader.Spec(), absent}, -1); !strings.HasSuffix(fmt.Sprint(err), strconv.Itoa(int(protocol.ErrNewConfigNoQuorum))) {
		t.Errorf("a reconfig that has no quorum gave %v", err)
	}
	wantMembers(t, e.Servers()...)
}
