//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
)

// script runs zkServer.sh with dir as its configuration and log directory.
func script(t *testing.T, dir string, args ...string) *exec.Cmd {
	path, err := filepath.Abs("../../bin/zkServer.sh")
	check(t, err)
	cmd := exec.Command(path, append([]string{"--config", dir}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GOZK=" + built(t).Binary, "ZOO_LOG_DIR=" + dir}
	return cmd
}

// reserved returns members that never start, for the sake of their ports.
func reserved(t *testing.T, voters int) []*launch.Member {
	e, err := launch.New(t.TempDir(), launch.Config{Voters: voters})
	check(t, err)
	t.Cleanup(e.Close)
	return e.Members
}

func untilItPasses(t *testing.T, probe func() *exec.Cmd) string {
	t.Helper()
	for ctx := bounded(t); ; time.Sleep(50 * time.Millisecond) {
		if out, err := probe().CombinedOutput(); err == nil {
			return string(out)
		} else if ctx.Err() != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

// background starts cmd, and returns a function that kills it.
func background(t *testing.T, cmd *exec.Cmd) (kill func()) {
	cmd.Stdout, cmd.Stderr = io.Discard, t.Output()
	check(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return kill
}

func standaloneAt(t *testing.T, m *launch.Member) string {
	return configured(t, "", "dataDir : my data \r", "clientPortAddress=127.0.0.1", "clientPort="+clientPortOf(m),
		"preAllocSize=64", "admin.enableServer=false")
}

func clientPortOf(m *launch.Member) string { return m.Addr[len("127.0.0.1:"):] }

func TestScriptStartsAndStopsAServer(t *testing.T) {
	t.Parallel()
	m := reserved(t, 0)[0]
	dir := standaloneAt(t, m)
	check(t, os.WriteFile(filepath.Join(dir, "java.env"), []byte("SERVER_JVMFLAGS='-Xmx1g -Dzookeeper.4lw.commands.whitelist=ruok'"), 0o600))
	status := func() *exec.Cmd { return script(t, dir, "status") }
	found := "Client port found: " + clientPortOf(m) + ". Client address: 127.0.0.1. Client SSL: false.\n"
	t.Cleanup(func() { _ = script(t, dir, "stop").Run() })

	wantExit(t, status(), 1, "Using config: "+dir+"/zoo.cfg\n", found, "Error contacting service. It is probably not running.\n")
	wantExit(t, script(t, dir, "start"), 0, "Starting zookeeper ... STARTED\n")
	untilItPasses(t, status)
	wantExit(t, status(), 0, found+"Mode: standalone\n")
	if answer, err := client.FourLetterWord(m.Addr, "ruok"); answer != "imok" {
		t.Errorf("java.env had no effect: %q, %v", answer, err)
	}
	pid, err := os.ReadFile(filepath.Join(dir, "my data", "zookeeper_server.pid"))
	check(t, err)
	wantExit(t, script(t, dir, "start"), 1, "already running as process "+string(pid)+".\n")
	wantExit(t, script(t, dir, "restart"), 0, "Stopping zookeeper ... STOPPED\nStarting zookeeper ... STARTED\n")
	untilItPasses(t, status)
	wantExit(t, script(t, dir, "stop"), 0, "Stopping zookeeper ... STOPPED\n")
	wantExit(t, status(), 1)
	wantExit(t, script(t, dir, "stop"), 0, "no zookeeper to stop (could not find file my data/zookeeper_server.pid)\n")
}

// go-zookeeper's tests start a server with these flags, and kill the script to stop it.
func TestScriptBecomesTheServerInTheForeground(t *testing.T) {
	t.Parallel()
	dir := standaloneAt(t, reserved(t, 0)[0])
	cmd := script(t, t.TempDir(), "start-foreground", filepath.Join(dir, "zoo.cfg"))
	cmd.Env = append(cmd.Env, "SERVER_JVMFLAGS=-Dzookeeper.extendedTypesEnabled=true -Dzookeeper.emulate353TTLNodes=true")
	kill := background(t, cmd)
	untilItPasses(t, func() *exec.Cmd { return script(t, dir, "status") })
	kill()
	wantExit(t, script(t, dir, "status"), 1)
}

func TestScriptWithoutAServer(t *testing.T) {
	t.Parallel()
	dir := configured(t, "", "dataDir=data", "tickTime=soon")
	wantExit(t, script(t, dir, "version"), 0, "Apache ZooKeeper, version 3.9.")
	wantExit(t, script(t, dir, "print-cmd", "other.cfg"), 0, " server "+dir+"/other.cfg")
	wantExit(t, script(t, dir, "dance"), 0, "Usage: ")
	wantExit(t, script(t, dir, "start-foreground"), exitBadConfig, "tickTime")
	wantExit(t, script(t, dir, "start", "absent.cfg"), 1, "FAILED TO START\n", "no such file")
	noCreate := script(t, dir, "start")
	noCreate.Env = append(noCreate.Env, "ZOO_DATADIR_AUTOCREATE_DISABLE=1")
	wantExit(t, noCreate, 1, "ZooKeeper data directory is missing at data ")
	wantExit(t, command(t, dir, "server", "port", "data"), exitBadConfig, "argument 1: clientPort")
}
