package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/protocol"
)

// snapshotOf returns a snapshot with /kept, /owned and the session that owns that.
func snapshotOf(t *testing.T) string {
	s := newServer(t)
	conn := s.dial()
	do(t, conn, create("/kept", protocol.Persistent))
	do(t, conn, create("/owned", protocol.Ephemeral))
	_, snapshot := s.get("/commands/snapshot", asSuper)
	return snapshot
}

func (s *testServer) restore(snapshot string, want int, headers ...string) protocol.Zxid {
	s.t.Helper()
	status, body := s.send(http.MethodPost, "/commands/restore", snapshot, headers...)
	var reply struct {
		Zxid protocol.Zxid `json:"last_zxid"`
	}
	if check(s.t, json.Unmarshal([]byte(body), &reply)); status != want {
		s.t.Fatalf("restore gave %d %s, want %d; the log is\n%s", status, body, want, s.logged())
	}
	return reply.Zxid
}

// wantOnly waits for the server to serve from zxid on, and checks which znodes it has.
func (s *testServer) wantOnly(zxid protocol.Zxid, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if status := s.Status(); status.Mode >= replica.Standalone && status.Zxid >= zxid {
			break
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the server did not reach %v; its log is\n%s", zxid, s.logged())
		}
	}
	conn, found := s.dial(), []string{}
	for _, path := range []string{"/kept", "/owned", "/before", "/after"} {
		reply, err := conn.Do(protocol.Op{Code: protocol.OpExists, Path: []byte(path)})
		if check(s.t, err); reply.Err() == nil {
			found = append(found, path)
		}
	}
	if mismatches := s.Status().DigestMismatches; strings.Join(found, " ") != want || mismatches > 0 {
		s.t.Errorf("found %q and %d digest mismatches, want %s", found, mismatches, want)
	}
}

func TestRestoreReplacesAStandaloneServersData(t *testing.T) {
	snapshot, cfg := snapshotOf(t), settings(t)
	s, err := start(t, cfg)
	check(t, err)
	old := s.dial()
	do(t, old, create("/before", protocol.Persistent))

	flipped := []byte(snapshot)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range []string{"", "text", snapshot[:len(snapshot)/2], snapshot[:len(snapshot)-1], string(flipped)} {
		s.restore(damaged, http.StatusBadRequest, asSuper)
	}
	s.restore(snapshot, http.StatusUnauthorized)
	s.restore(snapshot, http.StatusForbidden, "Authorization: digest any:thing")
	s.want(http.StatusMethodNotAllowed, "POST", "/commands/restore", asSuper)
	newServer(t, "admin.restore.enabled=false").restore(snapshot, http.StatusServiceUnavailable, asSuper)
	do(t, old, protocol.Op{Code: protocol.OpExists, Path: []byte("/before")})

	zxid := s.restore(snapshot, http.StatusOK, asSuper)
	if zxid.Epoch() == 0 {
		t.Errorf("the zxid went back to %v", zxid)
	}
	if _, err := client.Dial(t.Context(), s.Addr().String(), old.Resume()); err == nil {
		t.Error("a session outlived the restore")
	}
	s.restore(snapshot, http.StatusTooManyRequests, asSuper)
	do(t, s.dial(), create("/after", protocol.Persistent))
	s.wantOnly(zxid, "/kept /after")

	check(t, s.Stop())
	s, err = start(t, cfg)
	check(t, err)
	s.wantOnly(zxid, "/kept /after")
}

func TestRestoringOneVoterRestoresTheEnsemble(t *testing.T) {
	snapshot := snapshotOf(t)
	reserved, err := launch.New(t.TempDir(), launch.Config{Voters: 2, Observers: 1})
	check(t, err)
	t.Cleanup(reserved.Close)
	lines := []string{"initLimit=20", "syncLimit=20", "admin.rateLimiterIntervalInMS=0"}
	for _, m := range reserved.Members {
		line, _, _ := strings.Cut(m.ServerLine(), ";")
		lines = append(lines, line)
	}
	var configs []*config.Config
	for _, m := range reserved.Members {
		configs = append(configs, memberSettings(t, m.ID, lines...))
	}
	startAll := func() (servers []*testServer) {
		for _, cfg := range configs {
			s, err := start(t, cfg)
			check(t, err)
			servers = append(servers, s)
		}
		return servers
	}
	wantOnAll := func(servers []*testServer, zxid protocol.Zxid, want string) {
		t.Helper()
		for _, s := range servers {
			s.wantOnly(zxid, want)
		}
	}

	// With two voters no election can leave the restored one out. First a follower
	// is restored, and then the leader that it has become.
	servers, zxid := startAll(), protocol.Zxid(0)
	wantOnAll(servers, zxid, "")
	follower := servers[0]
	if follower.Status().Mode == replica.Leader {
		follower = servers[1]
	}
	for range 2 {
		do(t, follower.dial(), create("/before", protocol.Persistent))
		next := follower.restore(snapshot, http.StatusOK, asSuper)
		if next <= zxid {
			t.Errorf("the zxid went from %v to %v", zxid, next)
		}
		zxid = next
		wantOnAll(servers, zxid, "/kept")
	}
	servers[2].restore(snapshot, http.StatusConflict, asSuper)
	do(t, follower.dial(), create("/after", protocol.Persistent))
	for _, s := range servers {
		check(t, s.Stop())
	}
	wantOnAll(startAll(), zxid, "/kept /after")
}

func TestRestoreWaitsUntilEveryMemberIsKnownToBeGozk(t *testing.T) {
	reserved, err := launch.New(t.TempDir(), launch.Config{Voters: 3})
	check(t, err)
	t.Cleanup(reserved.Close)
	lines := []string{"initLimit=20", "syncLimit=20"}
	for _, m := range reserved.Members {
		lines = append(lines, fmt.Sprintf("server.%d=127.0.0.1:%d:%d", m.ID, m.Ports.Quorum, m.Ports.Election))
	}
	var s *testServer
	for id := 1; id <= 2; id++ {
		s, err = start(t, memberSettings(t, id, lines...))
		check(t, err)
	}
	s.wantOnly(0, "")
	s.restore(snapshotOf(t), http.StatusConflict, asSuper)
	s.wantOnly(0, "")
}

func TestARestoredTreeFollowsTheServersSettings(t *testing.T) {
	s := newServer(t, "extendedTypesEnabled=true")
	s.restore(snapshotOf(t), http.StatusOK, asSuper)
	withTTL := create("/after", protocol.PersistentTTL)
	withTTL.Code, withTTL.TTL = protocol.OpCreateTTL, time.Hour.Milliseconds()
	do(t, s.dial(), withTTL)
}
