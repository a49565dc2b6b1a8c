package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const patience = time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func built(t *testing.T) *launch.Program {
	program, err := launch.Gozk()
	check(t, err)
	return program
}

// command runs the real binary in dir, with no flags from the test's environment.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	binary := built(t).Binary
	cmd := exec.CommandContext(bounded(t), binary, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "JVMFLAGS=", "SERVER_JVMFLAGS=")
	return cmd
}

// wantExit runs a command, checks its exit code and texts, and returns its output.
func wantExit(t *testing.T, cmd *exec.Cmd, code int, texts ...string) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Errorf("%q gave %v, want exit code %d:\n%s", cmd.Args[1:], err, code, out)
	}
	for _, text := range texts {
		if !bytes.Contains(out, []byte(text)) {
			t.Errorf("%q did not print %q:\n%s", cmd.Args[1:], text, out)
		}
	}
	return string(out)
}

// configured returns a directory with a zoo.cfg and, unless it is empty, data/myid.
func configured(t *testing.T, myid string, lines ...string) string {
	dir := t.TempDir()
	if !strings.Contains(strings.Join(lines, "\n"), "admin.") {
		lines = append(lines, "admin.enableServer=false") // its default port may be busy
	}
	check(t, os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(strings.Join(lines, "\n")), 0o600))
	if myid != "" {
		check(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, "data", "myid"), []byte(myid), 0o600))
	}
	return dir
}

func running(t *testing.T, config launch.Config) *launch.Ensemble {
	config.Lines = append(config.Lines, "preAllocSize=256")
	e, err := launch.New(t.TempDir(), config)
	check(t, err)
	t.Cleanup(e.Close)
	start(t, e)
	return e
}

func start(t *testing.T, e *launch.Ensemble) {
	t.Helper()
	check(t, e.Start(built(t)))
	_, err := e.WaitServing(bounded(t))
	check(t, err)
}

func dial(t *testing.T, addr string, hello protocol.Handshake) *client.Conn {
	t.Helper()
	conn, err := client.Dial(bounded(t), addr, hello)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func createOp(name string) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(name), ACL: protocol.AppendACL(nil, protocol.OpenACL())}
}

func do(t *testing.T, conn *client.Conn, op protocol.Op) []byte {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, errors.Join(err, reply.Err()))
	return reply.Body
}
