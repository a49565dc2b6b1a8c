//go:build interop

package clients

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/launch/stage"
	"github.com/gozk/gozk/internal/client"
)

const znodes = `
	create /a one 0       => /a
	create /a one 0       => error -110
	create /no/such x 0   => error -101
	create /a/s- x 2      => /a/s-0000000000
	create /a/e- x 3      => /a/e-0000000001
	create /a/e-0000000001/x x 0 => error -108
	children /a           => e-0000000001 s-0000000000
	set /a two 0          => 1
	set /a three 0        => error -103
	get /a                => two 1 2
	delete /a -1          => error -111
	delete /a/s-0000000000 0 => ok
	exists /a/s-0000000000   => false
	get /a/s-0000000000      => error -101`

// Events are 1 created, 2 deleted, 3 data changed and 4 children changed.
const watches = `
	exists /w watch   => false
	create /w x 0     => /w
	event             => 1 /w
	get /w watch      => x 0 0
	set /w y -1       => 1
	event             => 3 /w
	children /a watch => e-0000000001
	create /a/b x 0   => /a/b
	event             => 4 /a
	exists /w watch   => true
	delete /w -1      => ok
	event             => 2 /w`

const acls = `
	create /secret x 0 => /secret
	protect /secret    => error -114
	auth super:test    => ok
	protect /secret    => digest:super:D/InIHSb7yEEbrWz8b9l71RjZJU=:31`

const multi = `
	create /m x 0   => /m
	multi /m 7      => error -103
	exists /m/multi => false
	multi /m 0      => ok
	exists /m/multi => true`

const newerRequests = `
	create /c x 4    => /c
	ttl /c/t 600000  => /c/t 1
	count /c         => 1
	ephemerals /a    => /a/e-0000000001
	multiread /c /no => x error -101
	whoami           => digest:super ip:127.0.0.1
	sync /c          => ok
	addwatch /c      => ok
	set /c/t y -1    => 1
	delete /c/t -1   => ok
	event            => 3 /c/t
	event            => 2 /c/t
	unwatch /c       => ok
	event            => 7 /c
	unwatch /c       => error -121`

// A trial is one session of a client, and its ensemble.
type trial struct {
	*stage.Driver
	t        *testing.T
	ensemble *stage.Ensemble
}

// exercise runs what every client can do, and the further scripts.
func exercise(t *testing.T, command func(hosts string) *exec.Cmd, further ...string) {
	ensemble := stage.StartEnsemble(t, stage.Server(t, *server), "-Dzookeeper.extendedTypesEnabled=true")
	connect := func() trial {
		driver := stage.Drive(t, "the client", command(ensemble.Hosts()))
		driver.Await("exists /", "true")
		return trial{driver, t, ensemble}
	}
	first := connect()
	for _, script := range append([]string{znodes, watches, acls}, further...) {
		first.Play(script)
	}
	first.Play(fmt.Sprintf("create /big %[1]s 0 => /big\nget /big => %[1]s 0 0", strings.Repeat("z", 1_000_000)))
	first.outliveLeader()
	first.missChanges()

	second := connect()
	second.Play(`
		get /secret      => error -102
		create /mine x 1 => /mine
		close            => ok`)
	stage.Await(t, "the closed session's znode", zk.ErrNoNode.Error(), func() string { return ensemble.Data("/mine") })
	first.expire()
}

// outliveLeader expects the session to keep its znodes, identity and watches.
func (c trial) outliveLeader() {
	session := c.Ask("session")
	c.Play("get /a watch => two 1 2")
	c.ensemble.KillLeader()
	c.Await("exists /", "true")
	c.Play(`
		session                => ` + session + `
		exists /a/e-0000000001 => true
		get /secret            => x 0 0
		set /a three 1         => 2
		event                  => 3 /a`)
}

// missChanges expects the events for changes made while the client was away.
func (c trial) missChanges() {
	c.Play(`
		get /a/b watch    => x 0 0
		exists /new watch => false
		children /a watch => b e-0000000001`)
	stage.Check(c.t, c.Pause())
	c.ensemble.KillLeader()
	c.ensemble.Visit(func(conn *zk.Conn) {
		_, err := conn.Create("/new", nil, 0, zk.WorldACL(zk.PermAll))
		stage.Check(c.t, errors.Join(err, conn.Delete("/a/b", -1)))
	})
	stage.Check(c.t, c.Resume())
	c.Play(`
		event => 2 /a/b
		event => 1 /new
		event => 4 /a`)
	c.Await("exists /", "true")
}

// expire takes the session over and closes it, which the client cannot tell
// from an expiry. The pause keeps the client from taking it back.
func (c trial) expire() {
	hello := client.NewSession(40 * time.Second)
	_, err := fmt.Sscanf(c.Ask("session"), "%x %x", &hello.Session, &hello.Password)
	stage.Check(c.t, err)
	stage.Check(c.t, c.Pause())
	leader, err := c.ensemble.WaitServing(c.t.Context())
	stage.Check(c.t, err)
	conn, err := client.Dial(c.t.Context(), leader.Addr, hello)
	stage.Check(c.t, err)
	stage.Check(c.t, conn.CloseSession())
	if left := c.ensemble.Children("/a"); left != "" {
		c.t.Fatalf("the session left %q", left)
	}
	stage.Check(c.t, c.Resume())
	c.Play("event => expired")
}
