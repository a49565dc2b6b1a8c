//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
)

func TestServerExitsWithItsParent(t *testing.T) {
	t.Parallel()
	parent := underShell(t, "server --exit-with-parent zoo.cfg")
	parent.Dir = configured(t, "", "dataDir=data", "clientPortAddress=127.0.0.1", "clientPort=0", "preAllocSize=64")
	parent.Env = append(os.Environ(), "JVMFLAGS=", "SERVER_JVMFLAGS=")
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r, w, err := os.Pipe()
	check(t, err)
	defer r.Close()
	parent.Stdout, parent.Stderr = w, os.Stderr
	check(t, parent.Start())
	w.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-parent.Process.Pid, syscall.SIGKILL) // the server, if the test failed
		_ = parent.Wait()
	})

	check(t, r.SetReadDeadline(time.Now().Add(patience)))
	log := json.NewDecoder(r)
	var line struct{ Address, Message string }
	for line.Address == "" {
		check(t, log.Decode(&line))
	}
	do(t, dial(t, line.Address, client.NewSession(patience)), createOp("/a"))

	check(t, parent.Process.Kill())
	for line.Message != "stopping" {
		check(t, log.Decode(&line))
	}
	// The log ends only when the server has exited.
	for err == nil {
		err = log.Decode(&line)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("the server outlived its parent: %v", err)
	}
}
