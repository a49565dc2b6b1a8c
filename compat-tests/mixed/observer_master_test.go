//go:build interop

package mixed

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
)

func TestObserversFollowAFollower(t *testing.T) {
	underEachLeader(t, launch.Config{Voters: 3, Observers: 2}, func(c *cluster, leading *launch.Program) {
		// All members share one host, so only one follower can have the port.
		master, observers := c.server(1), c.Members[3:]
		port := strconv.Itoa(master.Ports.Spare[0])
		c.oneLink = append([]*launch.Member{master}, observers...)
		for _, m := range c.oneLink {
			m.Lines = append(m.Lines, "observerMasterPort="+port)
			c.must(m.Configure(c.Members))
		}
		c.boot(c.gozk, c.gozk, leading)
		c.tryObserversOf(master, port, observers)
		c.join(master, c.apache)
		c.tryObserversOf(master, port, observers)
	})
}

var lostUpstream = regexp.MustCompile(`the link to the leader closed|Exception when observing the leader`)

// tryObserversOf starts an observer of each kind, and ends them and their master.
func (c *cluster) tryObserversOf(master *launch.Member, port string, observers []*launch.Member) {
	c.t.Helper()
	// Apache opens the port after it starts to serve, and gozk would not wait.
	c.eventually(func() error {
		conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	c.must(observers[0].Start(c.gozk))
	c.must(observers[1].Start(c.apache))
	c.wantMode(launch.Observer, observers...)
	c.tryClients(observers...)
	c.verify()

	// Only an observer that was linked to the master notices its end.
	seen := []int{len(observers[0].Log()), len(observers[1].Log())}
	c.crash(master)
	for i, m := range observers {
		c.eventually(func() error {
			if !lostUpstream.MatchString(m.Log()[seen[i]:]) {
				return fmt.Errorf("%v was not linked to %v", m, master)
			}
			return nil
		})
		m.Kill()
	}
}
