//go:build interop

package mixed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/protocol"
)

const abandoned = "/never-committed"

func TestTruncAndDiff(t *testing.T) {
	underEachLeader(t, launch.Config{Voters: 3}, func(c *cluster, leading *launch.Program) {
		leader, learner := c.abandonAWrite(leading)
		// Once its epoch has a transaction, an Apache leader sends SNAP instead.
		if leading == c.gozk {
			c.tryWrites(leader)
		}
		c.rejoin(learner, "TRUNC")
		c.verifyAbandoned()
		c.restart(learner)
		c.verifyAbandoned()

		c.crash(learner)
		s := c.connect(leader)
		s.do(create("/missed", protocol.Ephemeral))
		c.tryWrites(leader)
		c.rejoin(learner, "DIFF")
		s.moveTo(learner).do(set("/missed", "resumed"))
		c.verifyAbandoned()
		c.restart(learner)
		c.restartLeader(leader)
	})
}

func TestSnap(t *testing.T) {
	underEachLeader(t, launch.Config{Voters: 3, Lines: []string{"snapCount=200"}}, func(c *cluster, leading *launch.Program) {
		leader, learner := c.abandonAWrite(leading)
		s := c.connect(leader)
		s.do(create("/missed", protocol.Ephemeral))
		c.tryWrites(leader)
		// More transactions than Apache keeps in memory, and more bytes than gozk does.
		s.doAll(slices.Repeat([]protocol.Op{set("/missed", strings.Repeat("x", 8<<10))}, 1500))
		c.rejoin(learner, "SNAP")
		s.moveTo(learner).do(set("/missed", "resumed"))
		c.verifyAbandoned()
		c.restart(learner)
		c.verifyAbandoned()

		// Apache's snapshot is fuzzy when writes go on.
		l := c.newLoad(c.server(1), leader)
		for range 4 {
			l.add(c.connect(c.server(1)))
			l.add(c.connect(leader))
		}
		c.must(digestAlarm(learner))
		c.must(learner.Wipe())
		c.rejoin(learner, "SNAP")
		l.finish()
		c.restart(learner)
		c.restartLeader(leader)
	})
}

// abandonAWrite returns a serving leader, and a stopped member of the other
// kind whose log ends in a write that no other member has.
func (c *cluster) abandonAWrite(leading *launch.Program) (leader, learner *launch.Member) {
	c.t.Helper()
	c.boot(c.gozk, leading, c.other(leading))
	followers, learner := c.Members[:2], c.server(3)
	s := c.connect(learner)
	s.do(create("/last-committed", protocol.Persistent))
	for _, m := range followers {
		c.waitLogged(m, "/last-committed")
		c.must(m.Pause())
	}
	op := create(abandoned, protocol.Persistent)
	s.Send(op.Code, op.Append(nil))
	c.must(s.Flush())
	c.waitLogged(learner, abandoned)
	for _, m := range c.Members {
		m.Kill()
	}
	for _, m := range followers {
		c.must(m.Start(m.Program))
	}
	c.wantLeader(c.server(2)) // of equal histories, the higher id wins
	return c.server(2), learner
}

// waitLogged waits until the start of one of a member's log files holds path.
func (c *cluster) waitLogged(m *launch.Member, path string) {
	c.t.Helper()
	c.eventually(func() error {
		names, err := filepath.Glob(filepath.Join(m.DataDir(), "version-2", "log.*"))
		c.must(err)
		for _, name := range names {
			file, err := os.Open(name)
			c.must(err)
			start := make([]byte, 64<<10) // the rest is padding
			n, _ := file.Read(start)
			file.Close()
			if bytes.Contains(start[:n], []byte(path)) {
				return nil
			}
		}
		return fmt.Errorf("%v has not logged %s", m, path)
	})
}

func (c *cluster) rejoin(m *launch.Member, want string) {
	c.t.Helper()
	before := len(syncs(m))
	c.join(m, m.Program)
	if got := syncs(m)[before:]; !slices.Equal(got, []string{want}) {
		c.t.Fatalf("%v synced by %v, want %s", m, got, want)
	}
}

// restart makes an up-to-date learner rebuild its tree from its own disk.
func (c *cluster) restart(m *launch.Member) {
	c.t.Helper()
	c.crash(m)
	c.rejoin(m, "DIFF")
}

// restartLeader also makes the ensemble choose between the histories on its disks.
func (c *cluster) restartLeader(leader *launch.Member) {
	c.t.Helper()
	c.verifyAbandoned()
	c.crash(leader)
	c.join(leader, leader.Program)
	c.verifyAbandoned()
}

func (c *cluster) verifyAbandoned() {
	c.t.Helper()
	final := c.verify()
	if _, ok := final[abandoned]; ok {
		c.t.Fatal("the abandoned write is back")
	}
	if _, ok := final["/last-committed"]; !ok {
		c.t.Fatal("the last committed write is lost")
	}
}
