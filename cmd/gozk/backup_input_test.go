package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBackupAndRestoreSayWhichFilesTheyTake(t *testing.T) {
	c, _, dataDir := onDisk(t)
	c.fails(exitFailure, "cannot go to standard output", "backup", dataDir, "-")
	c.fails(exitFailure, "--snapshot", "restore", filepath.Join(dataDir, "version-2", "snapshot.0"), t.TempDir())
}

func TestRestoreRefusesToInheritAnUnfinishedReconfig(t *testing.T) {
	c, _, dataDir := onDisk(t)
	c.ok("create", "/a")
	dir := configured(t, "1", "dataDir=data", "initLimit=5", "syncLimit=2", "reconfigEnabled=true", "standaloneEnabled=false", "server.1=a:1:2;3")
	next := filepath.Join(dir, "zoo.cfg.dynamic.next")
	check(t, os.WriteFile(next, []byte("server.1=a:1:2;3\nserver.2=lost:1:2;3\nversion=100000007\n"), 0o600))
	wantExit(t, command(t, dir, "restore", dataDir, "zoo.cfg", "--force"), exitFailure, "zoo.cfg.dynamic.next holds an unfinished reconfig")
	check(t, os.Remove(next))
	wantExit(t, command(t, dir, "restore", dataDir, "zoo.cfg"), 0, "Restored")
}
