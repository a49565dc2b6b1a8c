package node_test

import (
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/admin"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/kerberos"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/revocation"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// secret is every password here, and may never be logged.
const secret = "hunter2"

// A server runs in this process, on a member's ports and directory.
type server struct {
	*node.Node
	t      *testing.T
	member *launch.Member
	peers  []*launch.Member
	http   bool // whether to open the HTTP ports

	mu  sync.Mutex
	log strings.Builder
}

func prepare(t *testing.T, voters int) (servers []*server) {
	ensemble, err := launch.New(t.TempDir(), launch.Config{Voters: voters})
	check(t, err)
	t.Cleanup(ensemble.Close)
	for _, member := range ensemble.Members {
		s := &server{t: t, member: member, peers: ensemble.Members[:voters]}
		servers = append(servers, s)
		t.Cleanup(func() {
			if s.stop(); strings.Contains(s.logged(), secret) || t.Failed() {
				t.Errorf("the log, which must hold no password:\n%s", s.logged())
			}
		})
	}
	return servers
}

func standalone(t *testing.T, settings ...string) *server {
	s := prepare(t, 0)[0]
	check(t, s.restart(settings...))
	s.waitServing()
	return s
}

// restart takes zoo.cfg lines and -D flags.
func (s *server) restart(settings ...string) error {
	s.stop()
	isFlag := func(setting string) bool { return strings.HasPrefix(setting, "-D") }
	s.member.Lines = append(slices.DeleteFunc(slices.Clone(settings), isFlag), "forceSync=no", "preAllocSize=64")
	check(s.t, s.member.Configure(s.peers))
	cfg, err := config.Load(s.member.ConfigFile(), func(string) string { return strings.Join(settings, " ") })
	check(s.t, err)
	options := node.Options{Config: cfg, Log: zerolog.New(s).Level(zerolog.WarnLevel), Revocation: &revocation.Checker{}, Kerberos: kerberos.Mechanism{}}
	if s.http {
		options.HTTP = admin.Start
	}
	s.Node, err = node.Start(options)
	return err
}

func (s *server) stop() {
	if s.Node != nil {
		check(s.t, s.Stop())
	}
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *server) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *server) wantLog(text string) {
	s.t.Helper()
	eventually(s.t, text+" in the log", func() bool { return strings.Contains(s.logged(), text) })
}

func (s *server) serving() bool { return s.Status().Mode != replica.Down }

func (s *server) waitServing() {
	s.t.Helper()
	eventually(s.t, "the server to serve", s.serving)
}

func (s *server) dial(addr string, settings *tls.Config) (*client.Conn, error) {
	conn, err := client.Dialer{TLS: settings}.Dial(s.t.Context(), addr, client.NewSession(time.Minute))
	if err == nil {
		s.t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func (s *server) open() *client.Conn {
	s.t.Helper()
	conn, err := s.dial(s.member.Addr, nil)
	check(s.t, err)
	return conn
}

func check(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func jaasFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "jaas.conf")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return "-Djava.security.auth.login.config=" + filepath.ToSlash(path)
}

func wantCode(t *testing.T, conn *client.Conn, op protocol.Opcode, body []byte, want protocol.Code) []byte {
	t.Helper()
	reply, err := conn.Call(op, body)
	if err != nil || reply.Code != want {
		t.Fatalf("opcode %d: got %v, %v, want %v", op, reply.Code, err, want)
	}
	return reply.Body
}

func try(t *testing.T, conn *client.Conn, op protocol.Op, want protocol.Code) {
	t.Helper()
	wantCode(t, conn, op.Code, op.Append(nil), want)
}

func wantClosed(t *testing.T, conn *client.Conn) {
	t.Helper()
	if frame, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %+v, %v, want a closed connection", frame.ReplyHeader, err)
	}
}

func create(path, scheme, id string) protocol.Op {
	acl := protocol.OpenACL()
	acl[0].Identity = protocol.Identity{Scheme: scheme, ID: id}
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: protocol.AppendACL(nil, acl)}
}

func get(path string) protocol.Op { return protocol.Op{Code: protocol.OpGetData, Path: []byte(path)} }

func credential(scheme, text string) []byte {
	return jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), scheme), text)
}

// wantIdentities takes those after the ip one, as scheme:id.
func wantIdentities(t *testing.T, conn *client.Conn, want ...string) {
	t.Helper()
	d := jute.NewDecoder(wantCode(t, conn, protocol.OpWhoAmI, nil, protocol.OK))
	var got []string
	for range d.Count() {
		got = append(got, d.Text()+":"+d.Text())
	}
	if !slices.Equal(got[1:], want) {
		t.Errorf("the identities are %q, want %q", got, want)
	}
}
