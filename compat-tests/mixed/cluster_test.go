//go:build interop

// Package mixed tests ensembles whose members are gozk and Apache ZooKeeper
// processes side by side.
package mixed

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = 2 * time.Minute
	// longSession outlasts a test, so that an idle client need not ping.
	longSession = 20 * time.Minute
	superUser   = "super:secret"
)

// A cluster is an ensemble whose every failure ends the test.
type cluster struct {
	*launch.Ensemble
	t            *testing.T
	apache, gozk *launch.Program
	version      string // of Apache
	// oneLink are the members that reach the leader through the same follower.
	oneLink []*launch.Member
}

func newCluster(t *testing.T, version string, config launch.Config) *cluster {
	t.Parallel()
	c := &cluster{t: t, version: version}
	var err error
	c.apache, err = launch.Apache(version)
	c.must(err)
	c.gozk, err = launch.Gozk()
	c.must(err)
	// Short ticks keep expiry prompt, and long limits forgive a loaded machine.
	config.Lines = append([]string{
		"tickTime=500", "initLimit=120", "syncLimit=120", fmt.Sprint("maxSessionTimeout=", longSession.Milliseconds()),
	}, config.Lines...)
	config.JVMFlags = append(launch.FrugalJVM(), "-Xmx256m",
		"-Dzookeeper.extendedTypesEnabled=true", "-Dznode.container.checkIntervalMs=200",
		"-Dzookeeper.DigestAuthenticationProvider.superDigest="+digestID(superUser),
		"-Dzookeeper.fastleader.maxNotificationInterval=2000", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
	)
	c.Ensemble, err = launch.New(t.TempDir(), config)
	c.must(err)
	t.Cleanup(func() {
		c.Close()
		if t.Failed() {
			c.keepLogs()
		}
	})
	return c
}

// underEachLeader runs a test with gozk as the leading program, and with Apache.
func underEachLeader(t *testing.T, config launch.Config, test func(c *cluster, leading *launch.Program)) {
	t.Parallel()
	t.Run("gozk leads", func(t *testing.T) {
		c := newCluster(t, launch.ApacheLatest, config)
		test(c, c.gozk)
	})
	t.Run("Apache leads", func(t *testing.T) {
		c := newCluster(t, launch.ApacheLatest, config)
		test(c, c.apache)
	})
}

func digestID(credentials string) string {
	user, _, _ := strings.Cut(credentials, ":")
	sum := sha1.Sum([]byte(credentials))
	return user + ":" + base64.StdEncoding.EncodeToString(sum[:])
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// eventually waits until check passes.
func (c *cluster) eventually(check func() error) {
	c.t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			c.t.Fatalf("after %v: %v", patience, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (c *cluster) server(id int) *launch.Member { return c.Members[id-1] }

func (c *cluster) other(program *launch.Program) *launch.Program {
	if program == c.gozk {
		return c.apache
	}
	return c.gozk
}

func (c *cluster) running() []*launch.Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m *launch.Member) bool { return !m.Running() })
}

// leader waits until every started member serves.
func (c *cluster) leader() *launch.Member {
	c.t.Helper()
	leader, err := c.WaitServing(c.t.Context())
	c.must(err)
	return leader
}

func (c *cluster) wantLeader(want *launch.Member) {
	c.t.Helper()
	if got := c.leader(); got != want {
		c.t.Fatalf("%v leads, want %v", got, want)
	}
}

// boot starts a program for each of the first members. Server 3 leads, because
// the first election has only it and server 1 to choose from.
func (c *cluster) boot(programs ...*launch.Program) {
	c.t.Helper()
	c.must(c.server(1).Start(programs[0]))
	c.must(c.server(3).Start(programs[2]))
	c.wantLeader(c.server(3))
	for i, program := range programs {
		if i != 0 && i != 2 {
			c.must(c.Members[i].Start(program))
		}
	}
	c.wantLeader(c.server(3))
}

// join starts a member and waits until it serves.
func (c *cluster) join(m *launch.Member, program *launch.Program) {
	c.t.Helper()
	c.must(m.Start(program))
	c.leader()
	// A member can show a mode before it notices that its leader is gone.
	for _, other := range c.running() {
		c.connect(other).end()
	}
}

// crash kills a member, after a look at the counters that die with it.
func (c *cluster) crash(m *launch.Member) {
	c.t.Helper()
	c.must(digestAlarm(m))
	m.Kill()
}

// replace stops a member as an operator would, and starts program in its place.
func (c *cluster) replace(m *launch.Member, program *launch.Program) {
	c.t.Helper()
	c.must(digestAlarm(m))
	c.must(m.Terminate())
	c.join(m, program)
}
