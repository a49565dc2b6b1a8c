//go:build interop

// Package apache_test checks a standalone gozk against the real Apache ZooKeeper.
package apache_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	superCredential = "super:secret"
	// No session may expire and no container be swept, since that takes a zxid
	// at a moment of the server's choosing.
	sessionTimeout = time.Hour
	neverSweep     = "-Dznode.container.checkIntervalMs=2000000000"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func programs(t *testing.T) (apache, gozk *launch.Program) {
	t.Helper()
	apache, err := launch.Apache(launch.ApacheLatest)
	check(t, err)
	gozk, err = launch.Gozk()
	check(t, err)
	return apache, gozk
}

// newServer prepares a standalone server with an empty directory.
func newServer(t *testing.T, lines ...string) *launch.Member {
	t.Helper()
	ensemble, err := launch.New(t.TempDir(), launch.Config{
		Lines: append([]string{
			"maxSessionTimeout=3600000", "preAllocSize=256", "forceSync=no",
			"DigestAuthenticationProvider.superDigest=" + auth.DigestID([]byte(superCredential)),
		}, lines...),
		// Apache hashes paths and passwords in the JVM's default charset.
		JVMFlags: append(launch.FrugalJVM(), neverSweep, "-Dfile.encoding=UTF-8"),
	})
	check(t, err)
	t.Cleanup(ensemble.Close)
	return ensemble.Members[0]
}

func start(t *testing.T, server *launch.Member, program *launch.Program) {
	t.Helper()
	check(t, server.Start(program))
	_, err := server.WaitMode(t.Context(), launch.Standalone)
	check(t, err)
}

// startBoth returns Apache and gozk, in that order, with the same settings.
func startBoth(t *testing.T, lines ...string) [2]*launch.Member {
	t.Helper()
	apache, gozk := programs(t)
	servers := [2]*launch.Member{newServer(t, lines...), newServer(t, lines...)}
	start(t, servers[0], apache)
	start(t, servers[1], gozk)
	return servers
}

func dial(t *testing.T, server *launch.Member, hello protocol.Handshake) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), server.Addr, hello)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func dialSuper(t *testing.T, server *launch.Member) *client.Conn {
	t.Helper()
	conn := dial(t, server, client.NewSession(sessionTimeout))
	call(t, conn, authRequest([]byte("digest"), []byte(superCredential)))
	return conn
}

// call returns the body of a reply that must be a success.
func call(t *testing.T, conn *client.Conn, r request) *jute.Decoder {
	t.Helper()
	reply, err := conn.Call(r.op, r.body)
	if err != nil || reply.Code != protocol.OK {
		t.Fatalf("%v: %v, %v", r, reply.Code, err)
	}
	d := jute.NewDecoder(reply.Body)
	return &d
}

// readAll pipelines one kind of read, which must succeed, over many paths.
func readAll(t *testing.T, conn *client.Conn, op protocol.Opcode, paths []string) (replies []client.Frame) {
	t.Helper()
	for window := range slices.Chunk(paths, 200) {
		for _, path := range window {
			conn.Send(op, pathRequest(op, path).body)
		}
		check(t, conn.Flush())
		for range window {
			reply, err := conn.Next()
			check(t, errors.Join(err, reply.Err()))
			reply.Body = slices.Clone(reply.Body)
			replies = append(replies, reply)
		}
	}
	return replies
}

// walk lists every znode, children before their parents.
func walk(t *testing.T, conn *client.Conn) []string {
	t.Helper()
	paths := []string{"/"}
	for listed := 0; listed < len(paths); {
		for _, reply := range readAll(t, conn, protocol.OpGetChildren, paths[listed:]) {
			d := jute.NewDecoder(reply.Body)
			for _, name := range d.Buffers() {
				paths = append(paths, strings.TrimSuffix(paths[listed], "/")+"/"+string(name))
			}
			listed++
		}
	}
	slices.Sort(paths)
	slices.Reverse(paths)
	return paths
}

func checkDigestsMatched(t *testing.T, server *launch.Member) {
	t.Helper()
	for line := range strings.Lines(server.Log()) {
		if lower := strings.ToLower(line); strings.Contains(lower, "digest mismatch") || strings.Contains(lower, "digests are not matching") {
			t.Fatalf("%v logged: %s", server, line)
		}
	}
}
