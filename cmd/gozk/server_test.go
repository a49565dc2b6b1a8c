//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestServerAnnouncesItselfAndStopsCleanly(t *testing.T) {
	t.Parallel()
	dir := configured(t, "", "dataDir=data", "clientPortAddress=127.0.0.1", "clientPort=0", "preAllocSize=64")
	cmd := command(t, dir, "server", "zoo.cfg")
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	var line struct{ Address, DataDir string }
	for log := json.NewDecoder(out); line.Address == ""; {
		check(t, log.Decode(&line))
	}
	if _, err := os.Stat(filepath.Join(line.DataDir, "..", "zoo.cfg")); err != nil || !filepath.IsAbs(line.DataDir) {
		t.Errorf("the server named the directory %q (%v)", line.DataDir, err)
	}

	wantExit(t, command(t, dir, "server", "zoo.cfg"), exitBadData, "data", "another server")
	host, port, err := net.SplitHostPort(line.Address)
	check(t, err)
	samePort := configured(t, "", "dataDir=data", "clientPortAddress="+host, "clientPort="+port)
	wantExit(t, command(t, samePort, "server", "zoo.cfg"), exitFailure, "client port "+line.Address)

	do(t, dial(t, line.Address, client.NewSession(patience)), createOp("/a"))
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	_, err = io.Copy(io.Discard, out)
	check(t, errors.Join(err, cmd.Wait()))
}

func TestKillUnderLoadKeepsAcknowledgedWrites(t *testing.T) {
	t.Parallel()
	for _, voters := range []int{0, 3} {
		t.Run(fmt.Sprint(voters, " voters"), func(t *testing.T) {
			e := running(t, launch.Config{Voters: voters, Lines: []string{"snapCount=300"}})
			var acked []string
			for round := range 3 {
				acked = append(acked, writeUntilKilled(t, e, round)...)
				start(t, e)
				for _, addr := range e.Addrs() {
					wantChildren(t, addr, acked)
				}
			}
		})
	}
}

// writeUntilKilled kills every member while creates are in flight, and returns
// the names of those that were acknowledged.
func writeUntilKilled(t *testing.T, e *launch.Ensemble, round int) (acked []string) {
	const connections, window, enough = 4, 16, 1000
	var mu sync.Mutex
	var count atomic.Int64
	var writers sync.WaitGroup
	for i := range connections {
		conn := dial(t, e.Addrs()[i%len(e.Members)], client.NewSession(patience))
		name := func(xid int32) string { return fmt.Sprintf("%d-%d-%d", round, i, xid) }
		writers.Go(func() {
			for xid := int32(1); conn.Flush() == nil; xid++ {
				op := createOp("/" + name(xid))
				if conn.SendXid(xid, op.Code, op.Append(nil)); xid < window {
					continue
				}
				reply, err := conn.Next()
				if err != nil || reply.Err() != nil {
					return
				}
				mu.Lock()
				acked = append(acked, name(reply.Xid))
				mu.Unlock()
				count.Add(1)
			}
		})
	}
	for ctx := bounded(t); count.Load() < enough && ctx.Err() == nil; {
		time.Sleep(time.Millisecond)
	}
	for _, m := range e.Members {
		m.Kill()
	}
	if writers.Wait(); len(acked) < enough {
		t.Fatalf("only %d writes were acknowledged", len(acked))
	}
	return acked
}

func wantChildren(t *testing.T, addr string, want []string) {
	t.Helper()
	conn := dial(t, addr, client.NewSession(patience))
	d := jute.NewDecoder(do(t, conn, protocol.Op{Code: protocol.OpGetChildren, Path: []byte("/")}))
	have := map[string]bool{}
	for _, name := range d.Buffers() {
		have[string(name)] = true
	}
	var lost []string
	for _, name := range want {
		if !have[name] {
			lost = append(lost, name)
		}
	}
	if len(lost) > 0 {
		t.Fatalf("%s lost %d acknowledged writes: %.200s", addr, len(lost), strings.Join(lost, " "))
	}
}

func TestEachBusyPortHasApachesExitCode(t *testing.T) {
	t.Parallel()
	members := reserved(t, 2)
	own := members[0].Ports
	for port, code := range map[int]int{own.Client: exitFailure, own.Spare[0]: exitNoHTTP, own.Election: exitNoPeerPort} {
		busy, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		check(t, err)
		dir := configured(t, "1", "dataDir=data", "initLimit=5", "syncLimit=5", members[0].ServerLine(), members[1].ServerLine(),
			"admin.serverAddress=127.0.0.1", fmt.Sprint("admin.serverPort=", own.Spare[0]))
		wantExit(t, command(t, dir, "server", "zoo.cfg"), code, "gozk: cannot open the", busy.Addr().String())
		busy.Close()
	}
}
