//go:build interop

package monitoring

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	patience  = 2 * time.Minute
	superuser = "super:secret"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The uses of a member's spare ports.
const (
	adminPort = iota
	metricsPort
	toolPort
)

func spare(m *launch.Member, use int) string { return fmt.Sprint("127.0.0.1:", m.Ports.Spare[use]) }

// startEnsemble runs three real servers with both HTTP ports, and returns the leader too.
func startEnsemble(t *testing.T) (*launch.Ensemble, *launch.Member) {
	gozk, err := launch.Gozk()
	check(t, err)
	return start(t, gozk, launch.Config{Voters: 3}, func(m *launch.Member) []string {
		return []string{
			"metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
			"metricsProvider.httpHost=127.0.0.1", fmt.Sprint("metricsProvider.httpPort=", m.Ports.Spare[metricsPort]),
		}
	})
}

// start runs servers with an admin port and a superuser.
func start(t *testing.T, program *launch.Program, shape launch.Config, lines func(*launch.Member) []string) (*launch.Ensemble, *launch.Member) {
	e, err := launch.New(t.TempDir(), shape)
	check(t, err)
	t.Cleanup(e.Close)
	var peers []*launch.Member
	if shape.Voters > 0 {
		peers = e.Members
	}
	for _, m := range e.Members {
		m.Lines = append(lines(m),
			"preAllocSize=256", "admin.enableServer=true", "admin.serverAddress=127.0.0.1", fmt.Sprint("admin.serverPort=", m.Ports.Spare[adminPort]),
			"admin.rateLimiterIntervalInMS=0", "DigestAuthenticationProvider.superDigest="+auth.DigestID([]byte(superuser)))
		check(t, m.Configure(peers))
	}
	check(t, e.Start(program))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	leader, err := e.WaitServing(ctx)
	check(t, err)
	return e, leader
}

// background runs a tool and its children until the test ends, and shows its output on a failure.
func background(t *testing.T, name string, args ...string) {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s printed:\n%s", name, text)
		}
	})
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func dial(t *testing.T, m *launch.Member) *client.Conn {
	conn, err := client.Dial(t.Context(), m.Addr, client.NewSession(time.Minute))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func do(t *testing.T, conn *client.Conn, op protocol.Op) {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, errors.Join(err, reply.Err()))
}

func create(path, data string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), Data: []byte(data), ACL: protocol.AppendACL(nil, protocol.OpenACL()), Mode: mode}
}
