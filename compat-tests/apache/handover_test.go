//go:build interop

package apache_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	handovers = 4
	writers   = 3
	// ballast makes a snapshot last long enough for writes to overtake it.
	ballast = 1500
)

// TestHandover kills a server under load, and starts the other program on its
// directory. The killed program recovers a copy, and the two trees must be the
// same to the last bit.
func TestHandover(t *testing.T) {
	apache, gozk := programs(t)
	for stream, variant := range []struct {
		name, compression string
		first, second     *launch.Program
		lines             []string
	}{
		{"plain", "", apache, gozk, nil},
		{"gz", ".gz", gozk, apache, []string{"snapshot.compression.method=gz"}},
		{"snappy and dataLogDir", ".snappy", apache, gozk, []string{"snapshot.compression.method=snappy", "dataLogDir=data/logs"}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			h := handover{t: t, stream: stream, suffix: variant.compression}
			h.lines = slices.Concat(variant.lines, []string{"snapCount=400", "forceSync=yes", "extendedTypesEnabled=true", "autopurge.purgeInterval=0"})
			h.server = newServer(t, h.lines...)
			start(t, h.server, variant.first)
			h.addBallast()
			h.pinACLs()
			for round := range handovers {
				h.killUnderLoad(round)
				h.handTo([]*launch.Program{variant.second, variant.first}[round%2])
			}
			if variant.compression == "" {
				h.checkLogsAreMarked()
			}
		})
	}
}

type handover struct {
	t        *testing.T
	stream   int
	suffix   string // of the snapshots' names
	lines    []string
	server   *launch.Member
	sessions []protocol.Handshake
	acked    protocol.Zxid
	acls     []protocol.EncodedACL
}

func (h *handover) addBallast() {
	conn := dialSuper(h.t, h.server)
	for _, parent := range []string{"/A", "/a0", "/z"} {
		call(h.t, conn, createRequest(parent, "", protocol.Persistent))
		child := protocol.Op{Code: protocol.OpCreate, Path: []byte(parent + "/"), ACL: openACL(), Mode: protocol.PersistentSequential}
		call(h.t, conn, request{protocol.OpMulti, protocol.AppendMulti(nil, slices.Repeat([]protocol.Op{child}, ballast/3))})
	}
	// The quota's root must stay. If a replay deletes it from over the children that
	// a fuzzy snapshot gave it, Apache counts them twice.
	call(h.t, conn, createRequest(limitedPath, "", protocol.Persistent))
	call(h.t, conn, createRequest(limitedPath+"/pin", "", protocol.Persistent))
	for _, r := range setQuota("/zookeeper/quota"+limitedPath, "count=1,bytes=1")[1:] {
		call(h.t, conn, r)
	}
}

// pinACLs chooses the load's ACLs, and gives each a znode that stays. Apache
// cannot restart from its own snapshot if a znode there has an ACL that was first
// used after the snapshot began, and the log deletes an earlier znode of that path.
func (h *handover) pinACLs() {
	conn, g := dialSuper(h.t, h.server), newGenerator(*firstSeed, h.stream)
	g.pipelined = true
	for range 120 {
		pin := protocol.Op{Code: protocol.OpCreate, Path: []byte("/A/pin"), ACL: g.acl(), Mode: protocol.PersistentSequential}
		_, err := conn.Do(pin) // some are invalid on purpose
		check(h.t, err)
		if !bytes.Equal(pin.ACL, openACL()) {
			h.acls = append(h.acls, pin.ACL)
		}
	}
}

func (h *handover) files(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(h.server.DataDir(), "version-2", pattern))
	check(h.t, err)
	return names
}

func (h *handover) killUnderLoad(round int) {
	var load sync.WaitGroup
	var acked [writers]protocol.Zxid
	for i := range writers {
		conn := dialSuper(h.t, h.server)
		call(h.t, conn, createRequest("/z/owned", "", protocol.EphemeralSequential))
		h.sessions = append(h.sessions, conn.Session)
		g := newGenerator(*firstSeed, (h.stream*handovers+round)*writers+i)
		g.acls = h.acls
		load.Go(func() { acked[i] = writeUntilKilled(conn, g) })
	}
	// A closed session's transaction must cross over too.
	passing := dialSuper(h.t, h.server)
	call(h.t, passing, createRequest("/z/passing", "", protocol.Ephemeral))
	pattern := "snapshot.*" + h.suffix
	goal, wantFuzzy := len(h.files(pattern))+4, h.suffix == "" && h.server.Program.Binary == ""
	for deadline := time.Now().Add(time.Minute); len(h.files(pattern)) < goal || wantFuzzy && !h.hasFuzzySnapshot(); {
		if time.Now().After(deadline) {
			h.t.Fatalf("%v takes no snapshots, or no fuzzy one:\n%s", h.server, h.server.Log())
		}
		time.Sleep(time.Millisecond)
	}
	check(h.t, passing.CloseSession())
	h.server.Kill()
	load.Wait()
	h.acked = slices.Max(acked[:])
}

func writeUntilKilled(conn *client.Conn, g *generator) (acked protocol.Zxid) {
	const window = 20
	for {
		g.pipelined = true
		for range window - 1 {
			r := g.damage(g.write())
			conn.Send(r.op, r.body)
		}
		// The load stays out of the quota's subtree unless it is led there.
		op := g.op(protocol.OpCreate, protocol.OpDelete, protocol.OpSetData, protocol.OpSetACL)
		if op.Code != protocol.OpSetACL {
			op.Path = []byte(limitedPath + pick(g, "", "/a", "/b"))
		}
		conn.Send(op.Code, op.Append(nil))
		if conn.Flush() != nil {
			return acked
		}
		for range window {
			reply, err := conn.Next()
			if err != nil {
				return acked
			}
			acked = reply.Zxid
		}
	}
}

func (h *handover) handTo(heir *launch.Program) {
	witness := newServer(h.t, h.lines...)
	check(h.t, os.RemoveAll(witness.DataDir()))
	check(h.t, os.CopyFS(witness.DataDir(), os.DirFS(h.server.DataDir())))
	start(h.t, witness, h.server.Program)
	defer witness.Kill()
	start(h.t, h.server, heir)

	want, got := h.dump(witness), h.dump(h.server)
	for i := range max(len(want), len(got)) {
		if a, b := append(want, "nothing")[i], append(got, "nothing")[i]; a != b {
			h.t.Fatalf("after killing %v:\n  it recovers %s\n  %v has %s", witness.Program, a, heir, b)
		}
	}
	h.resumeSessions()
	// Apache finds fault with its own snapshot if that ended inside a transaction.
	if witness.Program.Binary != "" {
		checkDigestsMatched(h.t, witness)
	}
	checkDigestsMatched(h.t, h.server)
}

// dump shows every znode, with its times and owner, as of the last zxid.
func (h *handover) dump(server *launch.Member) (lines []string) {
	conn := dialSuper(h.t, server)
	paths := walk(h.t, conn)
	for _, op := range []protocol.Opcode{protocol.OpGetData, protocol.OpGetACL} {
		for i, reply := range readAll(h.t, conn, op, paths) {
			if reply.Zxid <= h.acked { // the dump's own session took one
				h.t.Fatalf("%v is at %v, and %v was acknowledged", server, reply.Zxid-1, h.acked)
			}
			reply.Xid = 0
			lines = append(lines, fmt.Sprintf("%q %v", paths[i], read(op, reply, nil)))
		}
	}
	return lines
}

// resumeSessions finds every session so far alive, with its ephemerals. Apache
// keeps the ones that gozk opened, but cannot check their passwords.
func (h *handover) resumeSessions() {
	for _, session := range h.sessions {
		if session.Session&auth.KeyedSessionBit != 0 && h.server.Program.Binary == "" {
			checkRefused(h.t, h.server, session)
			continue
		}
		owned := call(h.t, dial(h.t, h.server, session), pathRequest(protocol.OpGetEphemerals, "/z/owned")).Buffers()
		if len(owned) != 1 {
			h.t.Fatalf("on %v, session %#x owns %q", h.server, session.Session, owned)
		}
	}
}

// hasFuzzySnapshot reports whether writes overtook some uncompressed snapshot.
func (h *handover) hasFuzzySnapshot() bool {
	const trailerSize = 8 + 4 + 8 + 13 + 8 + 13 // a digest and a zxid, each sealed
	for _, name := range h.files("snapshot.*") {
		content, err := os.ReadFile(name)
		check(h.t, err)
		began, err := strconv.ParseInt(strings.TrimPrefix(filepath.Ext(name), "."), 16, 64)
		check(h.t, err)
		d := jute.NewDecoder(content[max(len(content)-trailerSize, 0):])
		if d.Int64() > began && d.Int32() == protocol.DigestVersion {
			return true
		}
	}
	return false
}

// checkLogsAreMarked shows that Apache met logs that gozk has marked as its own.
func (h *handover) checkLogsAreMarked() {
	h.server.Kill()
	for _, name := range h.files("log.*") {
		content, err := os.ReadFile(name)
		check(h.t, err)
		if bytes.Contains(content[:min(len(content), 16)], []byte("gozk")) {
			return
		}
	}
	h.t.Error("no log is marked by gozk")
}

func checkRefused(t *testing.T, server *launch.Member, session protocol.Handshake) {
	t.Helper()
	if _, err := client.Dial(t.Context(), server.Addr, session); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Fatalf("%v answered session %#x with %v, want a refusal", server, session.Session, err)
	}
}

// TestRollback moves gozk's sessions to Apache and back.
func TestRollback(t *testing.T) {
	apache, gozk := programs(t)
	server := newServer(t)
	start(t, server, gozk)
	conn := dial(t, server, client.NewSession(sessionTimeout))
	call(t, conn, createRequest("/lock", "", protocol.Ephemeral))
	keyed := conn.Resume()

	if out, err := exec.CommandContext(t.Context(), gozk.Binary, "rollback", server.ConfigFile()).CombinedOutput(); err != nil {
		t.Fatalf("gozk rollback: %v\n%s", err, out)
	}
	if _, err := conn.Next(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the rollback left a connection open: %v", err)
	}
	sessions := []protocol.Handshake{dial(t, server, keyed).Resume(), dial(t, server, client.NewSession(sessionTimeout)).Resume()}

	for _, program := range []*launch.Program{apache, gozk} {
		check(t, server.Terminate())
		start(t, server, program)
		if program == apache {
			checkRefused(t, server, keyed)
		}
		for _, session := range sessions {
			stat := protocol.DecodeStat(call(t, dial(t, server, session), pathRequest(protocol.OpExists, "/lock")))
			if stat.EphemeralOwner != keyed.Session {
				t.Fatalf("on %v the lock belongs to %#x, want %#x", program, stat.EphemeralOwner, keyed.Session)
			}
		}
	}
	checkDigestsMatched(t, server)
}
