package dev_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

func TestServerControls(t *testing.T) {
	s := start(t, 1)
	s.ok("GET /servers", `[{"id":1,"address":"`+s.Servers[0]+`","mode":"standalone"}]`)
	s.ok(`POST /seed {"/a/b": "1", "/c": "2"}`, "{}")
	s.ok("POST /servers/1/kill", "stopped")
	s.ok("POST /servers/1/restart", "standalone")
	s.ok("GET /tree?root=/a", `{"/a":"","/a/b":"1"}`)
	s.ok("POST /servers/1/stop", "stopped")
	s.ok("POST /servers/1/wipe", "stopped")
	s.ok("POST /servers/1/restart", "standalone")
	s.ok("GET /servers/1/tree", "{}")
}

func TestSessionControls(t *testing.T) {
	s := start(t, 3)
	s.ok("GET /sessions", "[]")
	conn := s.dial(client.NewSession(time.Minute))
	id := conn.Session.Session
	name := protocol.SessionName(id)
	s.ok("GET /servers/1/sessions", `["`+name+`"]`)
	s.ok("GET /servers/2/sessions", "[]")

	s.ok("POST /lose-next-reply", "{}")
	create := protocol.Op{Code: protocol.OpCreate, Path: []byte("/e"), Mode: protocol.Ephemeral, ACL: protocol.AppendACL(nil, protocol.OpenACL())}
	if reply, err := conn.Do(create); err == nil {
		t.Errorf("the write was answered with %+v", reply)
	}
	s.ok("GET /tree", `{"/e":""}`)

	conn = s.dial(conn.Resume())
	s.ok("POST /delay-replies?delay=1h", "{}")
	exists := protocol.Op{Code: protocol.OpExists, Path: []byte("/")}
	conn.Send(exists.Code, exists.Append(nil))
	check(t, conn.Flush())
	conn.Timeout = 50 * time.Millisecond
	if _, err := conn.Next(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a delayed request gave %v", err)
	}
	s.ok("POST /delay-replies?delay=0", "{}")
	conn.Timeout = time.Minute
	_, err := conn.Next()
	check(t, err)

	s.ok("POST /sessions/"+name+"/drop", "{}")
	if _, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a dropped connection gave %v", err)
	}
	s.ok("GET /tree", `{"/e":""}`)
	s.ok(fmt.Sprintf("POST /sessions/%d/expire", id), "{}")
	s.ok("GET /tree", "{}")
}

func TestEnsembleControls(t *testing.T) {
	s := start(t, 3)
	first := s.serverID("GET /leader", "leader")
	s.ok("POST /partition?servers="+first, "{}")
	second := s.serverID("GET /leader", "leader")
	if second == first {
		t.Errorf("server %s leads from the minority", first)
	}
	s.ok("POST /servers/"+second+`/seed {"/a": "1"}`, "{}")
	s.ok("POST /heal", "{}")
	s.ok("GET /servers/"+first+"/tree", `{"/a":"1"}`)

	killed := s.serverID("POST /kill-leader", "stopped")
	s.ok("POST /servers/"+killed+"/restart", "")
	s.ok("POST /wait-ready", "{}")
	s.ok("POST /add-server", `"spec":"server.4=`)
	s.ok("POST /add-observer", ":observer;")
	s.ok("GET /servers/5/tree", `{"/a":"1"}`)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	alone := start(t, 1)
	for _, c := range []struct {
		request string
		status  int
		cause   string
	}{
		{"POST /explode", 404, "no control POST /explode"},
		{"GET /servers/1/kill", 404, "take POST"},
		{"POST /servers/2/kill", 404, `no server \"2\"`},
		{"GET /servers/0/tree", 404, `no server \"0\"`},
		{"GET /servers/one", 404, `no server \"one\"`},
		{"POST /sessions/42/expire", 409, `"no client has opened session 0x2a"`},
		{"POST /sessions/0x2a/drop", 409, "session 0x2a is not connected"},
		{"POST /sessions/-1/drop", 409, "0xffffffffffffffff"},
		{"POST /sessions/0xffffffffffffffff/drop", 409, "0xffffffffffffffff"},
		{"POST /sessions/mine/drop", 400, `\"mine\" is not a session id`},
		{"POST /delay-replies", 400, "not a delay"},
		{"POST /delay-replies?delay=-1s", 400, `\"-1s\" is not a delay`},
		{`POST /seed {"/a": 1}`, 400, "the body is not like"},
		{`POST /seed {"a": ""}`, 409, `cannot seed \"a\"`},
		{"GET /tree?root=/none", 409, `cannot read \"/none\"`},
		{"POST /servers/1/wipe", 409, "server 1 must be stopped"},
		{"POST /kill-leader", 409, "needs an ensemble"},
		{"POST /heal", 409, "needs an ensemble"},
	} {
		alone.want(c.request, c.status, c.cause)
	}
	alone.ok("GET /tree", "{}")
}

func TestBadPartitionCutsNothing(t *testing.T) {
	s := start(t, 2)
	s.want("POST /partition", 400, "?servers=1,2")
	s.want("POST /partition?servers=1,3", 404, `no server \"3\"`)
	s.ok(`POST /seed {"/a": ""}`, "{}")
}

func TestPagesAreKeptOut(t *testing.T) {
	s := start(t, 1)
	port := s.ControlURL[strings.LastIndex(s.ControlURL, ":"):]
	for _, header := range []http.Header{
		{"Origin": {"http://page.test"}},
		{"Origin": {"null"}},
		{"Origin": {"http://127.0.0.1:1"}},
		{"Referer": {"http://page.test/"}},
		{"Sec-Fetch-Site": {"cross-site"}},
		{"Sec-Fetch-Site": {"same-site"}},
		{"Host": {"rebound.test" + port}},
		{"Host": {"localhost.rebound.test" + port}},
		{"Host": {"0.0.0.0" + port}},
	} {
		for _, request := range []string{"POST /servers/1/kill", "GET /tree"} {
			if status, body := s.ask(request, header); status != http.StatusForbidden {
				t.Errorf("%s with %v gave %d %s", request, header, status, body)
			}
		}
	}
	// These are an address typed into a browser, and Node's fetch.
	for _, header := range []http.Header{{"Host": {"localhost" + port}, "Sec-Fetch-Site": {"none"}}, {"Sec-Fetch-Mode": {"cors"}}} {
		if _, body := s.ask("GET /servers/1", header); !strings.Contains(body, "standalone") {
			t.Errorf("a request with %v gave %s", header, body)
		}
	}
}
