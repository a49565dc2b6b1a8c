//go:build interop

package mixed

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/protocol"
)

// TestReplaceAndRollBack follows docs/migration.md.
func TestReplaceAndRollBack(t *testing.T) {
	t.Parallel()
	for _, version := range []string{launch.ApacheLatest, launch.Apache38, launch.Apache36} {
		t.Run(version, func(t *testing.T) {
			c := newCluster(t, version, launch.Config{Voters: 3, Lines: []string{"snapCount=1000"}})
			c.must(c.Start(c.apache))
			c.tryWrites(c.leader())
			l := c.newLoad(c.Members...)
			for _, m := range c.Members {
				l.add(c.connect(m))
			}

			c.replaceAll(l, c.gozk)
			for _, m := range c.Members {
				l.add(c.connectKeyed(m))
			}
			l.advance()

			c.rollback(c.server(1))
			c.eventually(l.haveApachePasswords)
			c.replaceAll(l, c.apache)
			l.finish()
		})
	}
}

// replaceAll replaces the followers and then the leader. At each step while the
// ensemble is mixed, a new writer starts on the replaced server.
func (c *cluster) replaceAll(l *load, program *launch.Program) {
	c.t.Helper()
	leader := c.leader()
	for _, m := range slices.DeleteFunc(slices.Clone(c.Members), func(m *launch.Member) bool { return m == leader }) {
		c.replace(m, program)
		c.tryWrites(m)
		s := c.connect(m)
		s.equal("keyed session in a mixed ensemble", isKeyed(s), false)
		l.add(s)
		l.advance()
	}
	c.tryWrites(leader)
	c.replace(leader, program)
	l.advance()
}

func isKeyed(s *session) bool {
	return !bytes.Equal(s.Session.Password, auth.ApachePassword(s.Session.Session))
}

// connectKeyed waits until a member has heard that every member is gozk.
func (c *cluster) connectKeyed(m *launch.Member) (s *session) {
	c.t.Helper()
	c.eventually(func() error {
		if s = c.connect(m); !isKeyed(s) {
			s.end()
			return fmt.Errorf("%v still issues Apache's passwords", m)
		}
		return nil
	})
	return s
}

func (c *cluster) rollback(m *launch.Member) {
	c.t.Helper()
	out, err := exec.CommandContext(c.t.Context(), c.gozk.Binary, "rollback", m.ConfigFile()).CombinedOutput()
	if err != nil || !bytes.HasPrefix(out, []byte("Announced.")) {
		c.t.Fatalf("gozk rollback: %v: %s", err, out)
	}
}

func (l *load) haveApachePasswords() error {
	for _, w := range l.writers {
		password, _, failure := w.state()
		l.c.must(failure)
		if !bytes.Equal(password, auth.ApachePassword(w.session)) {
			return fmt.Errorf("session %s still has a keyed password", protocol.SessionName(w.session))
		}
	}
	return nil
}
