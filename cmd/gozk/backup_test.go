package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func onDisk(t *testing.T, settings ...string) (c cli, server *zktest.Server, dataDir string) {
	dataDir = t.TempDir()
	c, server = newCLI(t, zktest.WithDir(dataDir), zktest.WithConfig(settings...))
	return c, server, dataDir
}

// restored restores into a new directory, and returns the tree that a server finds there.
func restored(c cli, source string, flags ...string) map[string]string {
	c.t.Helper()
	dir := c.t.TempDir()
	c.ok(append([]string{"restore", source, dir}, flags...)...)
	server := zktest.NewServer(c.t, zktest.WithDir(dir))
	defer server.Close()
	tree, err := server.Tree("/")
	check(c.t, err)
	return tree
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}

func spoil(t *testing.T, path, text string) {
	content, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Contains(content, []byte(text)) {
		t.Fatalf("%s does not hold %q", path, text)
	}
	check(t, os.WriteFile(path, bytes.Replace(content, []byte(text), []byte(strings.ToUpper(text)), 1), 0o600))
}

func TestBackupOfAServerThatWritesAndPurges(t *testing.T) {
	c, server, dataDir := onDisk(t, "snapCount=20", "autopurge.purgeInterval=1", "forceSync=no")
	check(t, server.Seed(map[string]string{"/a": "0", "/b": "0"}))
	conn, acked := dial(t, server.Addr, client.NewSession(patience)), make(chan int)
	var writer errgroup.Group
	writer.Go(func() error {
		defer close(acked)
		for n := 1; ; n++ {
			set := protocol.Op{Code: protocol.OpSetData, Path: []byte("/a"), Data: []byte(strconv.Itoa(n)), Version: protocol.AnyVersion}
			other := set
			other.Path = []byte("/b")
			if _, err := conn.Call(protocol.OpMulti, protocol.AppendMulti(nil, []protocol.Op{set, other})); err != nil {
				return err
			}
			select {
			case acked <- n:
			default:
			}
		}
	})
	defer func() {
		conn.Close()
		_ = writer.Wait()
	}()
	for round := range 4 {
		floor := <-acked
		c.ok("backup", dataDir, "zk.zip", "--force", fmt.Sprint("--latest=", round%2 == 0))
		tree := restored(c, "zk.zip")
		if n, _ := strconv.Atoi(tree["/a"]); n < floor || floor == 0 || tree["/a"] != tree["/b"] {
			t.Fatalf("the backup holds %v, though %d had been acknowledged", tree, floor)
		}
	}
}

func TestRestoreStopsAtAZxidOrATime(t *testing.T) {
	c, server, dataDir := onDisk(t)
	c.ok("create", "/a", "good")
	var good znodeJSON
	c.decode(&good, "stat", "/a")
	c.ok("rm", "/a")
	check(t, server.Seed(map[string]string{"/later": "x"}))
	c.ok("backup", dataDir, "zk.zip")
	wantTexts(t, c.ok("inspect", "zk.zip", "--path", "/a"), good.Stat.Czxid+" "+good.Stat.Ctime, `create /a "good" world:anyone:cdrwa`, "delete /a")
	for _, stop := range [][]string{{"--zxid", good.Stat.Czxid}, {"--time", good.Stat.Ctime}} {
		if tree := restored(c, "zk.zip", stop...); !maps.Equal(tree, map[string]string{"/a": "good"}) {
			t.Errorf("%q gave %v", stop, tree)
		}
	}
	if tree := restored(c, "zk.zip", "--time", time.Now().Add(time.Hour).Format(time.RFC3339)); !maps.Equal(tree, map[string]string{"/later": "x"}) {
		t.Errorf("a later time gave %v", tree)
	}
	c.fails(exitFailure, "no transaction 0x999", "restore", "zk.zip", "new", "--zxid", "0x999")
	c.fails(exitFailure, "do not cover", "restore", "zk.zip", "new", "--time", "2001-01-01T00:00:00Z")

	c.ok("restore", "zk.zip", "new")
	c.fails(exitFailure, "holds no log", "backup", "new", "other.zip")
	snapshots, _ := filepath.Glob(filepath.Join(c.dir, "new", "version-2", "snapshot.*"))
	if tree := restored(c, snapshots[0], "--snapshot"); tree["/later"] != "x" {
		t.Errorf("a bare snapshot gave %v", tree)
	}
	spoil(t, snapshots[0], "later")
	c.fails(exitBadData, "checksum", "restore", "--snapshot", snapshots[0], "newer")
}

func TestRestoreRefusesDamageAndNeverOverwritesUnasked(t *testing.T) {
	c, server, dataDir := onDisk(t)
	c.ok("create", "/a", "precious")
	c.ok("backup", dataDir, "zk.zip")
	c.fails(exitExists, "--force", "backup", dataDir, "zk.zip")
	c.fails(exitExists, "already holds data", "restore", "zk.zip", dataDir)
	c.fails(exitFailure, "stop the server", "restore", "zk.zip", dataDir, "--force")
	check(t, server.Stop())
	wantTexts(t, c.ok("restore", "zk.zip", dataDir, "--force"), "epoch 1000", "before-restore")
	c.fails(exitFailure, "--epoch 2000", "restore", "zk.zip", dataDir, "--force")
	if old, _ := filepath.Glob(filepath.Join(dataDir, "version-2.before-restore-*", "log.1")); len(old) != 1 {
		t.Error("the earlier log is gone")
	}

	backup := filepath.Join(c.dir, "zk.zip")
	spoil(t, backup, "precious")
	c.fails(exitBadData, "checksum", "restore", "zk.zip", "new")
	check(t, os.Truncate(backup, 300))
	c.fails(exitBadData, "not a whole gozk backup", "restore", "zk.zip", "new")
	if _, err := os.Stat(filepath.Join(c.dir, "new")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a failed restore left a directory: %v", err)
	}
}

func TestRecoveryFromTheLossOfAQuorum(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e := zktest.NewEnsemble(t, 3, zktest.WithDir(dir))
	home := func(s *zktest.Server) string { return filepath.Join(dir, fmt.Sprint(s.ID)) }
	survivor := e.Servers()[0]
	c := cli{t: t, dir: t.TempDir(), server: survivor.Addr}
	holder, lock := dial(t, survivor.Addr, client.NewSession(patience)), createOp("/lock")
	lock.Mode = protocol.Ephemeral
	do(t, holder, lock)
	c.ok("create", "/kept", "data")
	for _, s := range e.Servers() {
		if check(t, s.Kill()); s != survivor {
			check(t, s.Wipe())
		}
	}

	c.ok("backup", home(survivor), "zk.zip")
	for _, s := range e.Servers() {
		wantTexts(t, c.ok("restore", "zk.zip", home(s), "--force"), "their 1 ephemeral")
	}
	for _, s := range e.Servers() {
		check(t, s.Restart())
	}
	check(t, e.WaitReady())

	// A client may have seen elections that the backup has not.
	hello := holder.Resume()
	hello.LastZxid += protocol.EpochStart(50)
	if _, err := client.Dial(bounded(t), survivor.Addr, hello); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("an old client got %v, not the news that its session is over", err)
	}
	for _, s := range e.Servers() {
		c.at(s.Addr).prints("kept\nzookeeper\n", "ls")
	}
	reply, err := dial(t, survivor.Addr, client.NewSession(patience)).Do(lock)
	if err != nil || reply.Code != protocol.OK || reply.Zxid <= hello.LastZxid {
		t.Errorf("the lock was taken again with %+v, %v, after %v", reply, err, hello.LastZxid)
	}
	c.ok("status")
	wantTexts(t, c.ok("inspect", home(survivor)), "(matches)")
}

func TestInspectChangesNothingAndFindsDamage(t *testing.T) {
	c, server, dataDir := onDisk(t)
	check(t, server.Seed(map[string]string{"/small": "precious", "/big/a": strings.Repeat("x", 3000), "/big/b": "y"}))
	var report datadir.Report
	c.decode(&report, "inspect", dataDir, "--top", "1")
	if tree := report.Tree; tree.DigestCheck != "matches" || len(tree.Largest) != 1 || tree.Largest[0] != (datadir.Subtree{Path: "/big", Znodes: 3, Bytes: 3017}) {
		t.Errorf("the report has %+v", tree)
	}
	c.ok("set", "/small", "later")
	check(t, server.Stop())
	spoil(t, filepath.Join(dataDir, "version-2", "log.1"), "precious")
	before := contents(t, dataDir)
	c.fails(exitBadData, "log.1, offset", "inspect", dataDir)
	c.fails(exitBadData, "log.1, offset", "inspect", dataDir, "--txns")
	c.fails(exitBadData, "log.1, offset", "backup", dataDir, "zk.zip")
	c.fails(exitFailure, "not a data directory", "inspect", ".")
	if !maps.Equal(before, contents(t, dataDir)) || len(contents(t, c.dir)) > 0 {
		t.Error("files were changed or left behind")
	}
	// All before the damage can still be had.
	restored(c, dataDir, "--zxid", "0")
}
