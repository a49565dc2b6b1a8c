package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

func pipeline(t *testing.T, conn *client.Conn, count int, op func(i int) protocol.Op) {
	for i := range count {
		next := op(i)
		conn.Send(next.Code, next.Append(nil))
	}
	check(t, conn.Flush())
	for range count {
		_, err := conn.Next()
		check(t, err)
	}
}

func (s *testServer) decode(path string, into any) {
	_, body := s.get("/console/api/" + path)
	check(s.t, json.Unmarshal([]byte(body), into))
}

func TestTheConsoleObeysACLs(t *testing.T) {
	const znode = "/console/api/znode?path="
	s := newServer(t)
	conn := s.dial()
	do(t, conn, create("/private", protocol.Persistent, grant("owner:pw", protocol.PermAll)))
	binary := create("/binary", protocol.Persistent)
	binary.Data = []byte{0xff, 0}
	do(t, conn, binary)
	s.want(http.StatusOK, `"data" : "00000000  ff 00 `, znode+"/binary")
	s.want(http.StatusOK, `^{\s+"error" : "its ACL[^"]*"\s+}$`, znode+"/private")
	s.want(http.StatusOK, `^{\s+"error" : "its ACL[^"]*"\s+}$`, znode+"/private", "Authorization: digest owner:wrong")
	s.want(http.StatusOK, `(?s)"data" : "value".*digest:owner:x:`, znode+"/private", "Authorization: digest owner:pw")
	s.want(http.StatusOK, `"data" : "value"`, znode+"/private", "Host: zk.example", asSuper)
	for _, path := range []string{"/missing", "no-slash", "//", "%00"} {
		s.want(http.StatusOK, "no such znode", znode+path)
	}
	s.want(http.StatusBadRequest, "from must", znode+"/&from=-1")
	for _, api := range []string{"status", "members", "znode", "sessions", "session"} {
		s.want(http.StatusUnauthorized, `^{\s+"error" : .*\s+}$`, "/console/api/"+api, "Host: zk.example")
	}
	newServer(t, "enforce.auth.enabled=true", "enforce.auth.schemes=digest").want(http.StatusOK, "only to authenticated", znode+"/")
}

func TestPagesCoverAWideParent(t *testing.T) {
	const count = 250
	s := newServer(t)
	conn := s.dial()
	do(t, conn, create("/wide", protocol.Persistent))
	pipeline(t, conn, count, func(int) protocol.Op { return create("/wide/n", protocol.PersistentSequential) })
	seen := map[string]bool{}
	for from := 0; from <= 300; from += 100 {
		var page struct{ Children []string }
		if s.decode(fmt.Sprint("znode?path=/wide&from=", from), &page); len(page.Children) != max(min(100, count-from), 0) {
			t.Errorf("the page from %d has %d children", from, len(page.Children))
		}
		for _, name := range page.Children {
			seen[name] = true
		}
	}
	if len(seen) != count {
		t.Errorf("the pages hold %d names", len(seen))
	}
}

func TestTheBusiestAreFound(t *testing.T) {
	s := newServer(t)
	var status struct{ Clients, Paths []struct{ Key string } }
	s.decode("status", &status)
	read := func(path string) func(int) protocol.Op {
		return func(int) protocol.Op { return protocol.Op{Code: protocol.OpExists, Path: []byte(path)} }
	}
	calm, busy := s.dial(), s.dial()
	pipeline(t, calm, 50, read("/calm"))
	pipeline(t, busy, 3000, read("/hot"))
	if s.decode("status", &status); len(status.Paths) == 0 || status.Paths[0].Key != "/hot" || status.Clients[0].Key != protocol.SessionName(busy.Session.Session) {
		t.Errorf("the busiest are %+v", status)
	}
}
