package admin_test

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/admin"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/protocol"
)

const asSuper = "Authorization: digest super:secret"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A testServer is a real server with its admin port.
type testServer struct {
	*node.Node
	t   *testing.T
	url string
	web *http.Client

	mu  sync.Mutex
	log strings.Builder
}

func (s *testServer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *testServer) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func settings(t *testing.T, lines ...string) *config.Config { return memberSettings(t, 1, lines...) }

func memberSettings(t *testing.T, id int, lines ...string) *config.Config {
	cfg, err := config.Parse(strings.Join(append([]string{
		"dataDir=" + filepath.ToSlash(t.TempDir()), "clientPortAddress=127.0.0.1", "clientPort=0", "preAllocSize=64",
		"admin.serverAddress=127.0.0.1", "admin.serverPort=0", "DigestAuthenticationProvider.superDigest=" + auth.DigestID([]byte("super:secret")),
	}, lines...), "\n"), nil, int64(id))
	check(t, err)
	return cfg
}

func start(t *testing.T, cfg *config.Config) (s *testServer, err error) {
	s = &testServer{t: t, web: http.DefaultClient}
	if s.Node, err = node.Start(node.Options{Config: cfg, Log: zerolog.New(s), HTTP: admin.Start}); err == nil {
		t.Cleanup(func() { check(t, s.Stop()) })
		s.url = regexp.MustCompile(`https?://[\d.:]+`).FindString(s.logged())
	}
	return s, err
}

func newServer(t *testing.T, lines ...string) *testServer {
	s, err := start(t, settings(t, lines...))
	check(t, err)
	return s
}

// get takes headers as "Name: value".
func (s *testServer) get(path string, headers ...string) (status int, body string) {
	s.t.Helper()
	return s.send(http.MethodGet, path, "", headers...)
}

func (s *testServer) send(method, path, content string, headers ...string) (status int, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(content))
	check(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	reply, err := s.web.Do(request)
	check(s.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	check(s.t, err)
	return reply.StatusCode, string(text)
}

func (s *testServer) want(status int, pattern, path string, headers ...string) {
	s.t.Helper()
	if got, body := s.get(path, headers...); got != status || !regexp.MustCompile(pattern).MatchString(body) {
		s.t.Errorf("%s with %q gave %d %.600q, want %d and %s", path, headers, got, body, status, pattern)
	}
}

func (s *testServer) dial() *client.Conn {
	conn, err := client.Dial(s.t.Context(), s.Addr().String(), client.NewSession(time.Minute))
	check(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func do(t *testing.T, conn *client.Conn, op protocol.Op) {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, errors.Join(err, reply.Err()))
}

func create(path string, mode protocol.CreateMode, acl ...protocol.ACL) protocol.Op {
	if acl == nil {
		acl = protocol.OpenACL()
	}
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(path), Data: []byte("value"), ACL: protocol.AppendACL(nil, acl), Mode: mode}
}

func grant(credential string, perms protocol.Perms) protocol.ACL {
	return protocol.ACL{Perms: perms, Identity: protocol.Identity{Scheme: "digest", ID: auth.DigestID([]byte(credential))}}
}
