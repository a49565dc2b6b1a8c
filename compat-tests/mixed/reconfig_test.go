//go:build interop

package mixed

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestReconfig(t *testing.T) {
	config := launch.Config{Voters: 3, Lines: []string{"reconfigEnabled=true", "standaloneEnabled=false"}}
	underEachLeader(t, config, func(c *cluster, leading *launch.Program) {
		c.boot(c.gozk, c.apache, leading)
		viaGozk, viaApache, leader := c.server(1), c.server(2), c.server(3)
		l := c.newLoad(c.Members...)
		for _, m := range c.Members {
			l.add(c.connect(m))
			c.tryRefusedReconfigs(m)
		}

		for _, via := range []*launch.Member{viaGozk, viaApache} {
			joiner, err := c.Add(false)
			c.must(err)
			c.join(joiner, c.other(via.Program))
			c.reconfig(via, protocol.Reconfig{Joining: []byte(joiner.ServerLine())})
			l.advance()
		}

		joiners := c.Members[3:]
		assign := func(observe bool, via *launch.Member) {
			for _, m := range joiners {
				m.Observer = observe
			}
			c.reconfig(via, protocol.Reconfig{NewMembers: []byte(strings.Join(c.serverLines(), ","))})
			l.advance()
		}
		assign(true, viaGozk)
		assign(false, viaApache)

		// Members that are down learn of their new role when they return.
		for _, m := range joiners {
			c.crash(m)
			m.Observer = true
			change := protocol.Reconfig{Joining: []byte(m.ServerLine()), FromVersion: protocol.AnyVersion}
			c.connectSuper(viaGozk).call(protocol.OK, protocol.OpReconfig, change.Append(nil))
			c.join(m, m.Program)
			c.wantMembership()
		}
		assign(false, viaGozk)
		c.wantLeader(leader)

		// Removing two leaders in turn leaves three voters.
		for range 2 {
			leader = c.leader()
			via := c.running()[0]
			if via == leader {
				via = c.running()[1]
			}
			c.reconfig(via, protocol.Reconfig{Leaving: []byte(strconv.Itoa(leader.ID))}, leader)
			l.advance()
		}

		// Each program reads the dynamic configuration that the other wrote.
		for _, m := range c.running() {
			c.replace(m, c.other(m.Program))
		}
		c.wantMembership()
		l.finish()
	})
}

func (c *cluster) tryRefusedReconfigs(m *launch.Member) {
	c.t.Helper()
	refused := func(s *session, want protocol.Code, change protocol.Reconfig) {
		c.t.Helper()
		s.call(want, protocol.OpReconfig, change.Append(nil))
	}
	refused(c.connect(m), protocol.ErrNoAuth, protocol.Reconfig{Leaving: []byte("9"), FromVersion: protocol.AnyVersion})
	s := c.connectSuper(m)
	refused(s, protocol.ErrBadVersion, protocol.Reconfig{Leaving: []byte("1"), FromVersion: 7})
	refused(s, protocol.ErrBadArguments, protocol.Reconfig{Leaving: []byte("1,2,3"), FromVersion: protocol.AnyVersion})
}

// reconfig makes a change, and stops the members that it removes.
func (c *cluster) reconfig(via *launch.Member, change protocol.Reconfig, leaving ...*launch.Member) {
	c.t.Helper()
	change.FromVersion = protocol.AnyVersion
	s := c.connectSuper(via)
	reply, err := s.Call(protocol.OpReconfig, change.Append(nil))
	s.Close()
	// A change of leader can close the connection before the reply.
	if err == nil || len(leaving) == 0 {
		c.must(cmp.Or(err, reply.Err()))
	}
	for _, m := range leaving {
		c.wantMode(launch.Follower, m) // it stays on, without a vote
		c.crash(m)
	}
	c.wantMembership()
}

func (c *cluster) serverLines() (lines []string) {
	for _, m := range c.running() {
		lines = append(lines, m.ServerLine())
	}
	return lines
}

// wantMembership waits until each running member has its role, and lists
// exactly the running members.
func (c *cluster) wantMembership() {
	c.t.Helper()
	for _, m := range c.running() {
		c.eventually(func() error {
			conn, err := c.dial(m, client.NewSession(longSession))
			c.must(err)
			defer conn.Close()
			reply, err := conn.Do(on(protocol.OpGetData, protocol.ConfigPath))
			if err != nil {
				return err
			}
			d := jute.NewDecoder(reply.Body)
			text := d.Text()
			lines := strings.Split(text, "\n")
			if mode := m.Mode(); !slices.Equal(lines[:len(lines)-1], c.serverLines()) || mode == "" || (mode == launch.Observer) != m.Observer {
				return fmt.Errorf("%v is %q with the membership\n%s", m, mode, text)
			}
			return nil
		})
	}
	c.leader()
}
