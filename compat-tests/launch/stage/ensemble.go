package stage

import (
	"io"
	"log"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/launch"
)

// An Ensemble is three serving processes.
type Ensemble struct {
	*launch.Ensemble
	t       *testing.T
	program *launch.Program
}

// StartEnsemble returns once all three serve. flags are system properties.
func StartEnsemble(t *testing.T, program *launch.Program, flags ...string) *Ensemble {
	t.Helper()
	members, err := launch.New(t.TempDir(), launch.Config{Voters: 3, JVMFlags: append(launch.FrugalJVM(), flags...)})
	Check(t, err)
	t.Cleanup(func() {
		members.Close()
		for _, m := range members.Members {
			logIfFailed(t, m.String(), m.Log())
		}
	})
	e := &Ensemble{members, t, program}
	e.Restore()
	return e
}

// Hosts returns the connect string.
func (e *Ensemble) Hosts() string { return strings.Join(e.Addrs(), ",") }

func (e *Ensemble) leader() *launch.Member {
	e.t.Helper()
	leader, err := e.WaitServing(e.t.Context())
	Check(e.t, err)
	return leader
}

// Restore starts the members that are down, and waits until all serve.
func (e *Ensemble) Restore() {
	e.t.Helper()
	Check(e.t, e.Start(e.program))
	e.leader()
}

// KillLeader sends SIGKILL to the leader and waits for the other two to serve
// again. It first brings back the victim of an earlier call.
func (e *Ensemble) KillLeader() {
	e.t.Helper()
	e.Restore()
	victim := e.leader()
	victim.Kill()
	e.t.Logf("killed %v; %v leads", victim, e.leader())
}

// Visit opens a session of the test's own, which has seen every earlier write.
func (e *Ensemble) Visit(visit func(*zk.Conn)) {
	e.t.Helper()
	conn, _, err := zk.Connect([]string{e.leader().Addr}, 40*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	Check(e.t, err)
	defer conn.Close()
	visit(conn)
}

// Data returns a znode's data, or the text of the error.
func (e *Ensemble) Data(path string) (text string) {
	e.Visit(func(conn *zk.Conn) {
		data, _, err := conn.Get(path)
		if text = string(data); err != nil {
			text = err.Error()
		}
	})
	return text
}

// Children returns a znode's children, sorted and with spaces between them, or
// the text of the error.
func (e *Ensemble) Children(path string) (text string) {
	e.Visit(func(conn *zk.Conn) {
		names, _, err := conn.Children(path)
		slices.Sort(names)
		if text = strings.Join(names, " "); err != nil {
			text = err.Error()
		}
	})
	return text
}

// Owners returns the session that owns each child of path.
func (e *Ensemble) Owners(path string) map[string]int64 {
	e.t.Helper()
	owners := map[string]int64{}
	e.Visit(func(conn *zk.Conn) {
		names, _, err := conn.Children(path)
		Check(e.t, err)
		for _, name := range names {
			_, stat, err := conn.Get(path + "/" + name)
			Check(e.t, err)
			owners[name] = stat.EphemeralOwner
		}
	})
	return owners
}
