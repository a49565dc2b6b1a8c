//go:build unix

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A pod is one server's directory, variables and systemd socket.
type pod struct {
	t       *testing.T
	dir     string
	env     []string
	systemd *net.UnixConn
}

func newPod(t *testing.T, env ...string) *pod {
	dir := t.TempDir()
	sockets, err := os.MkdirTemp("", "gozk") //nolint:usetesting // A socket's path must be short.
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	address := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(sockets, "notify")}
	systemd, err := net.ListenUnixgram(address.Net, address)
	check(t, err)
	t.Cleanup(func() { systemd.Close() })
	return &pod{t, dir, append(env, "ZOO_CONF_DIR=.", "ZOO_DATA_DIR=data", "ZOO_DATA_LOG_DIR=log", "ZOO_PRE_ALLOC_SIZE=64",
		"ZOO_ADMINSERVER_ENABLED=false", "NOTIFY_SOCKET="+address.Name), systemd}
}

func (p *pod) server(flags ...string) *exec.Cmd {
	cmd := command(p.t, p.dir, append([]string{"container"}, flags...)...)
	cmd.Env = p.env
	return cmd
}

func (p *pod) probe() *exec.Cmd { return p.server("--probe") }

func (p *pod) notice(within time.Duration) (string, error) {
	check(p.t, p.systemd.SetReadDeadline(time.Now().Add(within)))
	text := make([]byte, 100)
	n, err := p.systemd.Read(text)
	return string(text[:max(n, 0)]), err
}

func (p *pod) waitUntilReady() {
	p.t.Helper()
	if text, err := p.notice(patience); text != "READY=1" {
		p.t.Fatalf("systemd heard %q, %v", text, err)
	}
	untilItPasses(p.t, p.probe)
}

func TestContainersAreReadyOnlyWhenTheyServe(t *testing.T) {
	t.Parallel()
	members, servers := reserved(t, 3), "ZOO_SERVERS="
	for _, m := range members {
		servers += fmt.Sprintf("server.%d=127.0.0.1:%d:%d;%s ", m.ID, m.Ports.Quorum, m.Ports.Election, m.Addr)
	}
	var pods []*pod
	for _, m := range members {
		pods = append(pods, newPod(t, servers, fmt.Sprint("ZOO_MY_ID=", m.ID)))
	}

	// Alone, a server passes the liveness probe, but is not ready.
	kills := []func(){background(t, pods[0].server())}
	for ctx := bounded(t); ; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", members[0].Addr); err == nil {
			conn.Close()
			break
		}
		check(t, ctx.Err())
	}
	wantExit(t, pods[0].probe(), exitFailure, "not serving")
	if text, err := pods[0].notice(200 * time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("with no quorum, systemd heard %q, %v", text, err)
	}

	kills = append(kills, background(t, pods[1].server()), background(t, pods[2].server()))
	for _, p := range pods {
		p.waitUntilReady()
	}

	// A server that is ready again has what was written while it was down.
	for i, p := range pods {
		kills[i]()
		other, name := members[(i+1)%len(members)].Addr, fmt.Sprint("/", i)
		untilItPasses(t, func() *exec.Cmd { return command(t, p.dir, "create", "-s", other, "--sequential", name) })
		written := untilItPasses(t, func() *exec.Cmd { return command(t, p.dir, "ls", "-s", other, "/") })
		background(t, p.server())
		p.waitUntilReady()
		wantExit(t, command(t, p.dir, "ls", "-s", members[i].Addr, "/"), 0, written)
	}
}

func TestContainerRefusesASecurityVariable(t *testing.T) {
	t.Parallel()
	p := newPod(t, "ZOO_ENABLE_AUTH=yes", "ZOO_SERVERS=server.1=127.0.0.1:1:2;"+reserved(t, 0)[0].Addr)
	wantExit(t, p.server(), exitBadConfig, "ZOO_ENABLE_AUTH")
}
