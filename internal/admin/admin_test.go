package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/protocol"
)

func TestCommands(t *testing.T) {
	s := newServer(t)
	conn := s.dial()
	do(t, conn, create("/e", protocol.Ephemeral))
	do(t, conn, protocol.Op{Code: protocol.OpExists, Path: []byte("/e"), Watch: true})
	id := fmt.Sprint(conn.Session.Session)
	for command, pattern := range map[string]string{
		"ruok":             `^{\n  "command" : "ruok",\n  "error" : null\n}$`,
		"nope":             `"error" : "Unknown command: nope"`,
		"conf":             `(?s)"client_port" : [1-9].*"command" : "configuration".*"tick_time" : 3000`,
		"cons":             `(?s)"last_operation" : "EXIS".*"session_id" : ` + id,
		"dump":             `(?s)` + id + `\s+\].*"` + id + `" : \[\s+"/e"`,
		"mntr":             `(?s)"server_state" : "standalone".*"watch_count" : 1,`,
		"srvr":             `(?s)"node_count" : 6.*"last_processed_zxid" : 2,`,
		"wchc":             `"` + id + `" : \[\s+"/e"`,
		"wchp":             `"/e" : \[\s+` + id,
		"wchs":             `"num_total_watches" : 1`,
		"stmk?traceMask=7": `"tracemask" : 7`,
		"stmk?traceMask=x": `must be a whole number`,
	} {
		s.want(http.StatusOK, pattern, "/commands/"+command)
	}
	s.want(http.StatusOK, `(?s)\ngozk_request_duration_seconds_count{kind="write"} 1\n.*\nznode_count 6\n`, "/metrics")

	_, index := s.get("/commands")
	links := regexp.MustCompile(`href="(/commands/(\w+))"`).FindAllStringSubmatch(index, -1)
	if len(links) != 28 {
		t.Errorf("the index has %d links", len(links))
	}
	_, secret, _ := strings.Cut(auth.DigestID([]byte("super:secret")), ":")
	for _, link := range links {
		var reply struct{ Command string }
		_, body := s.get(link[1])
		if err := json.Unmarshal([]byte(body), &reply); err != nil || reply.Command != link[2] || strings.Contains(body, secret) {
			t.Errorf("%s gave %s, %v", link[1], body, err)
		}
		// From elsewhere, none may show a path, a session or a client's address.
		if _, body = s.get(link[1], "Host: zk.example"); strings.Contains(body, "/e\"") || strings.Contains(body, id) || strings.Contains(body, "127.0.0.1") {
			t.Errorf("%s gave a stranger %s", link[1], body)
		}
	}
}

func TestWithoutAQuorum(t *testing.T) {
	reserved, err := launch.New(t.TempDir(), launch.Config{Voters: 2})
	check(t, err)
	t.Cleanup(reserved.Close)
	own, absent := reserved.Members[0].Ports, reserved.Members[1].Ports
	s := newServer(t, fmt.Sprintf("initLimit=5\nsyncLimit=5\nserver.1=127.0.0.1:%d:%d\nserver.2=127.0.0.1:%d:%d",
		own.Quorum, own.Election, absent.Quorum, absent.Election))
	s.want(http.StatusOK, `"error" : "This ZooKeeper instance is not currently serving requests"`, "/commands/ruok")
	s.want(http.StatusOK, `"zabstate" : "election"`, "/commands/zabstate")
	s.want(http.StatusOK, `gozk_mode{mode="down"} 1`, "/metrics")
	s.want(http.StatusServiceUnavailable, "not currently serving", "/commands/snapshot", asSuper)
}

func TestAnOperatorGainsNoRightToAZnode(t *testing.T) {
	const asOperator = "Authorization: digest self:made"
	s := newServer(t, "admin.rateLimiterIntervalInMS=0")
	conn := s.dial()
	root := append(protocol.OpenACL(), grant("self:made", protocol.PermAll))
	do(t, conn, protocol.Op{Code: protocol.OpSetACL, Path: []byte("/"), ACL: protocol.AppendACL(nil, root), Version: protocol.AnyVersion})
	readOnly := protocol.OpenACL()[0]
	readOnly.Perms = protocol.PermRead
	s.restore("not a snapshot", 400, asOperator)

	do(t, conn, create("/published", protocol.Persistent, readOnly))
	s.want(200, "", "/commands/snapshot", asOperator)
	s.restore("not a snapshot", 403, asOperator)

	do(t, conn, create("/secret", protocol.Persistent, grant("other:pw", protocol.PermAll)))
	s.want(403, "denies", "/commands/snapshot", asOperator)
	s.want(200, "", "/commands/snapshot", asSuper)
}

func TestWhoMayAsk(t *testing.T) {
	const remote, browser = "Host: zk.example:8080", "User-Agent: Mozilla/5.0"
	s := newServer(t)
	root := append(protocol.OpenACL(), grant("root:pw", protocol.PermAll), grant("part:pw", protocol.PermAll&^protocol.PermDelete))
	do(t, s.dial(), protocol.Op{Code: protocol.OpSetACL, Path: []byte("/"), ACL: protocol.AppendACL(nil, root), Version: protocol.AnyVersion})
	for _, c := range []struct {
		headers                []string
		health, dump, snapshot int
	}{
		{nil, 200, 200, 401},
		{[]string{"Host: localhost:1", browser, "Sec-Fetch-Site: none"}, 200, 200, 401},
		{[]string{remote}, 200, 401, 401},
		{[]string{"X-Forwarded-For: 127.0.0.1"}, 200, 401, 401},
		{[]string{remote, browser}, 401, 401, 401},
		{[]string{remote, "Authorization: digest any:thing"}, 200, 403, 403},
		{[]string{remote, "Authorization: digest part:pw"}, 200, 403, 403},
		{[]string{remote, "Authorization: digest root:wrong"}, 200, 403, 403},
		{[]string{"Sec-Fetch-Site: cross-site", asSuper}, 403, 403, 403},
		{[]string{"Sec-Fetch-Site: same-site"}, 403, 403, 403},
		{[]string{"Origin: null"}, 403, 403, 403},
		{[]string{"Referer: http://other.example/"}, 403, 403, 403},
		{[]string{remote, browser, "Authorization: digest root:pw"}, 200, 200, 200},
		{[]string{remote, asSuper}, 200, 200, 429},
	} {
		s.want(c.health, "", "/commands/ruok", c.headers...)
		s.want(c.health, "", "/metrics", c.headers...)
		s.want(c.dump, "", "/commands/dump", c.headers...)
		s.want(c.dump, "", "/commands/stat_reset", c.headers...)
		s.want(c.snapshot, "", "/commands/snapshot", c.headers...)
	}
}

func TestAStreamedSnapshotLoads(t *testing.T) {
	for _, compression := range []string{"", "gz"} {
		s := newServer(t, "admin.rateLimiterIntervalInMS=0", "snapshot.compression.method="+compression)
		conn := s.dial()
		for _, path := range []string{"/a", "/b"} {
			do(t, conn, create(path, protocol.Persistent))
			s.want(http.StatusOK, `"error" : null`, "/commands/snapshot?streaming=false", asSuper)
			_, body := s.get("/commands/snapshot?streaming=true", asSuper)
			state, err := datadir.LoadSnapshot(strings.NewReader(body), datatree.Options{})
			check(t, err)
			if node, ok := state.Tree.Find([]byte(path)); !ok || string(node.Data()) != "value" {
				t.Errorf("the snapshot lacks %s", path)
			}
			state.Tree.Close()
		}
		s.want(http.StatusOK, `"zxid" : "3"`, "/commands/last_snapshot")
	}
	newServer(t, "admin.snapshot.enabled=false").want(http.StatusServiceUnavailable, "is false", "/commands/snapshot", asSuper)
}

func TestABusyPortStopsOnlyAServerThatAskedForIt(t *testing.T) {
	_, port, _ := strings.Cut(newServer(t).url, "127.0.0.1:")
	cfg := settings(t, "admin.serverPort="+port)
	if _, err := start(t, cfg); err == nil || !strings.Contains(err.Error(), "admin port 127.0.0.1:"+port) {
		t.Errorf("the start gave %v", err)
	}
	cfg.HTTP.Admin.Optional = true
	s, err := start(t, cfg)
	check(t, err)
	if s.dial(); !strings.Contains(s.logged(), "running without the AdminServer") {
		t.Errorf("the log is %s", s.logged())
	}
}
