package server_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func wantWord(t *testing.T, addr, word, pattern string) {
	t.Helper()
	if answer, err := client.FourLetterWordTimeout(addr, word, time.Minute); err != nil || !regexp.MustCompile(pattern).MatchString(answer) {
		t.Errorf("%s answered %q, %v; want %s", word, answer, err, pattern)
	}
}

func watch(path string) protocol.Op {
	return protocol.Op{Code: protocol.OpExists, Path: []byte(path), Watch: true}
}

func TestWordsShowSessionsAndWatches(t *testing.T) {
	s := newServer(t)
	conn := s.open()
	id := protocol.SessionName(conn.Session.Session)
	do(t, conn, create("/e", protocol.Ephemeral))
	do(t, conn, watch("/e"))
	_, err := conn.Do(watch("/\x1b[2J\n"))
	check(t, err)
	for word, pattern := range map[string]string{
		"stat": `^Zookeeper version: .*,.*\nClients:\n /127.0.0.1:\d+\[1\]\(queued=0,recved=4,sent=4\)\n( /.*\n)+\nLatency (.*\n){8}$`,
		"mntr": `^zk_version\t.+\nzk_server_state\tstandalone\n(zk_\w+\t[\d.]+\n)+$`,
		"conf": `^clientPort=[1-9]\d*\nsecureClientPort=-1\ndataDir=.*version-2\n(\w+=.+\n){9}$`,
		"dirs": `^datadir_size: \d+\nlogdir_size: [1-9]\d*\n$`,
		"dump": `(?s)Global Sessions\(1\):\n` + id + `\t\d+ms\n.*Ephemerals \(1\):\n` + id + `:\n\t/e\nConnections dump:\n`,
		"hash": `^2: [1-9]\d*\n$`,
		"wchs": `^1 connections watching 2 paths\nTotal watches:2\n$`,
		"wchc": `^` + id + `\n(\t[[:print:]]+\n){2}\n$`,
		"wchp": `^([[:print:]]+\n\t` + id + `\n){2}\n$`,
		"gtmk": `^306$`,
	} {
		wantWord(t, s.Addr, word, pattern)
	}
	wantWord(t, s.Addr, "mntr", `(?s)watch_count\t2\n.*ephemerals_count\t1\n.*cnt_readlatency\t2\n.*cnt_updatelatency\t1\n.*cnt_fsynctime\t[1-9]`)

	wantWord(t, s.Addr, "crst", `^Connection stats reset\.\n$`)
	wantWord(t, s.Addr, "cons", `recved=0,sent=0,sid=`+id)
	wantWord(t, s.Addr, "srvr", `Received: 4\n`)
	wantWord(t, s.Addr, "srst", `^Server stats reset\.\n$`)
	wantWord(t, s.Addr, "mntr", `(?s)packets_received\t0\n.*cnt_updatelatency\t1\n`)

	socket := s.dialRaw()
	_, err = io.WriteString(socket, "stmk\x00\x00\x00\x00\x00\x00\x01\x00")
	check(t, err)
	if answer, err := io.ReadAll(socket); string(answer) != "256" || s.word("gtmk") != "256" {
		t.Errorf("stmk answered %q, %v", answer, err)
	}
}

func TestLongListsAreWhole(t *testing.T) {
	const count = 600
	s := newServer(t)
	conn := s.open()
	for i := range count {
		send(conn, create(fmt.Sprint("/e", i), protocol.Ephemeral))
		send(conn, watch(fmt.Sprint("/e", i)))
	}
	check(t, conn.Flush())
	for range 2 * count {
		next(t, conn)
	}
	for _, word := range []string{"dump", "wchc", "wchp"} {
		if listed := strings.Count(s.word(word), "/e"); listed != count {
			t.Errorf("%s lists %d paths, want %d", word, listed, count)
		}
	}
}

func TestGoZookeeperReadsTheWords(t *testing.T) {
	s := newServer(t)
	conn, addrs, before := s.open(), []string{s.Addr}, time.Now().Add(-time.Minute)
	do(t, conn, create("/a", protocol.Persistent))
	do(t, conn, get("/a"))
	if ok := zk.FLWRuok(addrs, time.Minute); !ok[0] {
		t.Error("FLWRuok failed")
	}
	if stats, ok := zk.FLWSrvr(addrs, time.Minute); !ok || stats[0].Mode != zk.ModeStandalone || stats[0].Counter != 2 {
		t.Errorf("FLWSrvr gave %+v", stats[0])
	}
	servers, ok := zk.FLWCons(addrs, time.Minute)
	if !ok || len(servers[0].Clients) != 1 {
		t.Fatalf("FLWCons gave %+v", servers[0])
	}
	if c := servers[0].Clients[0]; c.SessionID != conn.Session.Session || c.LastOperation != "GETD" || c.Lzxid != 2 || c.Lcxid != 2 ||
		c.Received != 3 || c.Established.Before(before) || c.LastResponse.Before(before) {
		t.Errorf("FLWCons gave %+v", c)
	}
}

func TestWordsOfAnEnsemble(t *testing.T) {
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1))
	leader, err := e.Leader()
	check(t, err)
	check(t, e.Seed(map[string]string{"/a": ""}))
	wantWord(t, leader.Addr, "srvr", `Mode: leader\nNode count: \d+\nProposal sizes last/min/max: \d+/\d+/\d+\n$`)
	wantWord(t, leader.Addr, "mntr", `(?s)quorum_size\t3\n.*synced_observers\t1\nzk_learners\t3\nzk_synced_followers\t2\n.*cnt_election_time\t[1-9]`)
	wantWord(t, leader.Addr, "conf", `electionAlg=3\nelectionPort=\d+\nquorumPort=\d+\npeerType=0\nmembership: \n(server\.\d=.+\n){4}version=\w+$`)
	for _, other := range e.Servers() {
		if other != leader {
			check(t, other.Stop())
		}
	}
	eventually(t, "the loss of the quorum", func() bool {
		answer, _ := client.FourLetterWordTimeout(leader.Addr, "isro", time.Minute)
		return answer == "null"
	})
	wantWord(t, leader.Addr, "ruok", `^imok$`)
	for _, word := range []string{"srvr", "mntr", "conf", "cons"} {
		wantWord(t, leader.Addr, word, `^This ZooKeeper instance is not currently serving requests\n$`)
	}
}
