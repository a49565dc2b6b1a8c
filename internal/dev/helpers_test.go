package dev_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/dev"
	"github.com/gozk/gozk/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type sandbox struct {
	*dev.Sandbox
	t *testing.T
}

func start(t *testing.T, nodes int) sandbox {
	t.Parallel()
	s, err := dev.Start(dev.Options{Nodes: nodes, Log: t.Output(), Warn: func(warning string) { t.Error(warning) }})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return sandbox{s, t}
}

// ask takes a request as "METHOD PATH [BODY]".
func (s sandbox) ask(line string, header http.Header) (status int, body string) {
	s.t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.ControlURL+path, strings.NewReader(body))
	check(s.t, err)
	request.Header, request.Host, request.Close = header, header.Get("Host"), true
	response, err := (&http.Transport{}).RoundTrip(request)
	check(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(s.t, err)
	return response.StatusCode, string(answer)
}

func (s sandbox) want(line string, status int, text string) string {
	s.t.Helper()
	got, body := s.ask(line, http.Header{})
	if got != status || !strings.Contains(body, text) || !json.Valid([]byte(body)) {
		s.t.Fatalf("%s gave %d %s, want %d with %s", line, got, body, status, text)
	}
	return body
}

func (s sandbox) ok(line, text string) string {
	s.t.Helper()
	return s.want(line, http.StatusOK, text)
}

// serverID returns the id of the server that a control answers with.
func (s sandbox) serverID(line, mode string) string {
	s.t.Helper()
	var server struct{ ID json.Number }
	check(s.t, json.Unmarshal([]byte(s.ok(line, `"mode":"`+mode+`"`)), &server))
	return server.ID.String()
}

func (s sandbox) dial(hello protocol.Handshake) *client.Conn {
	s.t.Helper()
	conn, err := client.Dial(s.t.Context(), s.Servers[0], hello)
	check(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	conn.Timeout = time.Minute
	return conn
}
