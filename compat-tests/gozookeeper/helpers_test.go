package gozookeeper

import (
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

// patience is how long anything may take on a machine that is overloaded.
const patience = 30 * time.Second

var open = zk.WorldACL(zk.PermAll)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func errorOf[T any](_ T, err error) error          { return err }
func errorOf2[T, U any](_ T, _ U, err error) error { return err }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatal("gave up waiting on a channel")
	}
	return value
}

// eagerHosts tries its servers in order, without the one-second back-off.
type eagerHosts struct {
	addrs []string
	tries int
}

func (h *eagerHosts) Init([]string) error { return nil }
func (h *eagerHosts) Len() int            { return len(h.addrs) }
func (h *eagerHosts) Connected()          {}

func (h *eagerHosts) Next() (string, bool) {
	if h.tries++; h.tries > 1 {
		time.Sleep(5 * time.Millisecond)
	}
	return h.addrs[(h.tries-1)%len(h.addrs)], false
}

// A session is a go-zookeeper connection that fails its test on an error.
type session struct {
	*zk.Conn
	t       *testing.T
	expired atomic.Bool
}

func connect(t *testing.T, servers ...*zktest.Server) *session {
	t.Helper()
	return connectFor(t, patience, servers...)
}

func connectFor(t *testing.T, timeout time.Duration, servers ...*zktest.Server) *session {
	t.Helper()
	hosts, s := &eagerHosts{}, &session{t: t}
	for _, server := range servers {
		hosts.addrs = append(hosts.addrs, server.Addr)
	}
	var err error
	s.Conn, _, err = zk.Connect(hosts.addrs, timeout, zk.WithHostProvider(hosts), zk.WithLogger(log.New(io.Discard, "", 0)),
		zk.WithEventCallback(func(e zk.Event) { s.expired.CompareAndSwap(false, e.State == zk.StateExpired) }))
	check(t, err)
	t.Cleanup(s.Close)
	eventually(t, "the client has a session", func() bool { return s.State() == zk.StateHasSession })
	return s
}

// settle returns once the client is connected to a server that is up to date.
func (s *session) settle() {
	s.t.Helper()
	eventually(s.t, "a sync succeeds", func() bool { return errorOf(s.Sync("/")) == nil })
}

func (s *session) create(name, data string, flags int32) string {
	s.t.Helper()
	created, err := s.Create(name, []byte(data), flags, open)
	check(s.t, err)
	return created
}

func (s *session) set(name, data string) *zk.Stat {
	s.t.Helper()
	stat, err := s.Set(name, []byte(data), -1)
	check(s.t, err)
	return stat
}

func (s *session) get(name string) (string, *zk.Stat) {
	s.t.Helper()
	data, stat, err := s.Get(name)
	check(s.t, err)
	return string(data), stat
}

func (s *session) wantData(name, want string) {
	s.t.Helper()
	got, _ := s.get(name)
	wantEqual(s.t, "the data of "+name, got, want)
}

func (s *session) has(name string) bool {
	s.t.Helper()
	exists, _, err := s.Exists(name)
	check(s.t, err)
	return exists
}

// wantOwner checks that the session is the one that made an ephemeral, and lives.
func (s *session) wantOwner(name string) {
	s.t.Helper()
	s.settle()
	_, stat := s.get(name)
	wantEqual(s.t, "the owner of "+name, stat.EphemeralOwner, s.SessionID())
	wantEqual(s.t, "having expired", s.expired.Load(), false)
}

// dial opens a raw connection, trying again while the server turns it away.
func dial(t *testing.T, s *zktest.Server, hello protocol.Handshake) *client.Conn {
	t.Helper()
	conn, err := tryDial(t, s, hello)
	check(t, err)
	return conn
}

func tryDial(t *testing.T, s *zktest.Server, hello protocol.Handshake) (conn *client.Conn, err error) {
	t.Helper()
	eventually(t, "the server answers a handshake", func() bool {
		conn, err = client.Dial(t.Context(), s.Addr, hello)
		return err == nil || errors.Is(err, protocol.ErrSessionExpired)
	})
	if err == nil {
		t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func createOp(name string, mode protocol.CreateMode) protocol.Op {
	return protocol.Op{Code: protocol.OpCreate, Path: []byte(name), Mode: mode, ACL: protocol.AppendACL(nil, protocol.OpenACL())}
}

func verdict(t *testing.T, conn *client.Conn, op protocol.Op) error {
	t.Helper()
	reply, err := conn.Do(op)
	check(t, err)
	return reply.Err()
}

// roles returns the leader, and the other servers in order of ID.
func roles(t *testing.T, e *zktest.Ensemble) (leader *zktest.Server, others []*zktest.Server) {
	t.Helper()
	leader, err := e.Leader()
	check(t, err)
	return leader, slices.DeleteFunc(e.Servers(), func(s *zktest.Server) bool { return s == leader })
}

func awaitMode(t *testing.T, mode string, servers ...*zktest.Server) {
	t.Helper()
	for _, s := range servers {
		eventually(t, fmt.Sprintf("server %d is %s", s.ID, mode), func() bool { return s.Mode() == mode })
	}
}

// wantNoQuorum checks that the servers stop serving, and for several ticks do not resume.
func wantNoQuorum(t *testing.T, servers ...*zktest.Server) {
	t.Helper()
	awaitMode(t, "looking", servers...)
	for range 30 {
		time.Sleep(10 * time.Millisecond)
		for _, s := range servers {
			wantEqual(t, fmt.Sprintf("server %d", s.ID), s.Mode(), "looking")
		}
	}
}

// treeOf reads a server's tree, once it can be read without an election in between.
func treeOf(t *testing.T, s *zktest.Server) (tree map[string]string) {
	t.Helper()
	eventually(t, fmt.Sprintf("server %d gives its tree", s.ID), func() bool {
		var err error
		tree, err = s.Tree("/")
		return err == nil
	})
	return tree
}

func wantTrees(t *testing.T, want map[string]string, servers ...*zktest.Server) {
	t.Helper()
	for _, s := range servers {
		if got := treeOf(t, s); !maps.Equal(got, want) {
			t.Fatalf("server %d holds %d znodes, want %d:\n%.500q\n%.500q", s.ID, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func eachSize(t *testing.T, test func(*testing.T, *zktest.Ensemble)) {
	t.Parallel()
	for _, n := range []int{3, 5} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			test(t, zktest.NewEnsemble(t, n))
		})
	}
}

// eachRole runs a test on a standalone server, and on each kind of member.
func eachRole(t *testing.T, test func(*testing.T, *zktest.Server), options ...zktest.Option) {
	t.Parallel()
	t.Run("standalone", func(t *testing.T) { test(t, zktest.NewServer(t, options...)) })
	for _, mode := range []string{"leader", "follower", "observer"} {
		t.Run(mode, func(t *testing.T) {
			servers := zktest.NewEnsemble(t, 3, append([]zktest.Option{zktest.WithObservers(1)}, options...)...).Servers()
			test(t, servers[slices.IndexFunc(servers, func(s *zktest.Server) bool { return s.Mode() == mode })])
		})
	}
}

// A writer creates znodes in the background, and remembers those acknowledged.
type writer struct {
	session *session
	count   atomic.Int64
	stop    func()
	acked   []string
}

func startWriter(t *testing.T, servers ...*zktest.Server) *writer {
	w := &writer{session: connect(t, servers...)}
	var parent string
	eventually(t, "the writer has a parent znode", func() bool {
		parent, _ = w.session.Create("/writer-", nil, zk.FlagSequence, open)
		return parent != ""
	})
	var stopping atomic.Bool
	var worker sync.WaitGroup
	worker.Go(func() {
		for ; !stopping.Load(); time.Sleep(200 * time.Microsecond) {
			if name, err := w.session.Create(path.Join(parent, "n"), nil, zk.FlagSequence, open); err == nil {
				w.acked = append(w.acked, name)
				w.count.Add(1)
			}
		}
	})
	w.stop = func() {
		stopping.Store(true)
		w.session.Close()
		worker.Wait()
	}
	t.Cleanup(w.stop)
	return w
}

func (w *writer) awaitMore(n int64) {
	w.session.t.Helper()
	goal := w.count.Load() + n
	eventually(w.session.t, "more writes are acknowledged", func() bool { return w.count.Load() >= goal })
}

// verify checks that the servers agree, and hold each acknowledged write.
func (w *writer) verify(servers ...*zktest.Server) {
	t := w.session.t
	t.Helper()
	w.awaitMore(20)
	w.stop()
	tree := treeOf(t, servers[0])
	for i, name := range w.acked {
		if _, ok := tree[name]; !ok || i > 0 && name <= w.acked[i-1] {
			t.Fatalf("%s was acknowledged, but is lost or out of order", name)
		}
	}
	wantTrees(t, tree, servers[1:]...)
	wantEqual(t, "the writer's having expired", w.session.expired.Load(), false)
}
