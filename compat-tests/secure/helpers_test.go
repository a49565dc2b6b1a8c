package secure

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	saslProvider = "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"
	netty        = "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory"
	allowsMD5    = "-Dzookeeper.fips-mode=false"
	digestModule = "org.apache.zookeeper.server.auth.DigestLoginModule required"
)

func check(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func gozk(t *testing.T) *launch.Program {
	program, err := launch.Gozk()
	check(t, err)
	return program
}

func jaasFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "jaas.conf")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return "-Djava.security.auth.login.config=" + path
}

func prepare(t *testing.T, config launch.Config) *launch.Ensemble {
	ensemble, err := launch.New(t.TempDir(), config)
	check(t, err)
	t.Cleanup(func() {
		ensemble.Close()
		for _, m := range ensemble.Members {
			if log := m.Log(); t.Failed() {
				t.Logf("%v logged:\n%s", m, log[max(0, len(log)-4000):])
			}
		}
	})
	return ensemble
}

// standalone starts a server. With TLS, it takes that at the address returned.
func standalone(t *testing.T, program *launch.Program, config launch.Config, withTLS bool) (*launch.Member, string) {
	m := prepare(t, config).Members[0]
	if withTLS {
		m.Lines = append(m.Lines, netty, "secureClientPortAddress=127.0.0.1", fmt.Sprint("secureClientPort=", m.Ports.Spare[0]))
		check(t, m.Configure(nil))
	}
	check(t, m.Start(program))
	_, err := m.WaitMode(t.Context(), launch.Standalone)
	check(t, err)
	return m, fmt.Sprint("127.0.0.1:", m.Ports.Spare[0])
}

// dial waits for the port, since Apache opens its secure one last.
func dial(t *testing.T, addr string, settings *tls.Config) *client.Conn {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		conn, err := client.Dialer{TLS: settings}.Dial(t.Context(), addr, client.NewSession(40*time.Second))
		if err == nil {
			t.Cleanup(func() { conn.Close() })
			return conn
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func call(t *testing.T, conn *client.Conn, op protocol.Opcode, body []byte) client.Frame {
	t.Helper()
	reply, err := conn.Call(op, body)
	check(t, err)
	return reply
}

func do(t *testing.T, conn *client.Conn, op protocol.Op) {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, errors.Join(err, reply.Err()))
}

func create(path string, acl ...protocol.ACL) protocol.Op {
	if acl == nil {
		acl = protocol.OpenACL()
	}
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: protocol.AppendACL(nil, acl)}
}
