package examples

import (
	"bufio"
	"errors"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

// patience is shorter than the programs' sessions, so no test passes by an
// expiry that it did not cause.
const patience = time.Minute

var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "gozk-examples-"); err != nil {
		log.Fatal(err)
	}
	out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binaries, "./...").CombinedOutput()
	if err == nil {
		m.Run()
	}
	if os.RemoveAll(binaries); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

type world struct {
	*zktest.Ensemble
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{zktest.NewEnsemble(t, 3), t}
}

// below returns the data of the znodes under dir, in order of path.
func (w world) below(dir string) (data []string) {
	w.t.Helper()
	tree, err := w.Tree("/")
	check(w.t, err)
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if strings.HasPrefix(name, dir+"/") {
			data = append(data, tree[name])
		}
	}
	return data
}

func (w world) awaitCount(dir string, n int) {
	w.t.Helper()
	eventually(w.t, strconv.Itoa(n)+" znodes under "+dir, func() bool { return len(w.below(dir)) == n })
}

func (w world) killAll() {
	w.t.Helper()
	for _, s := range w.Servers() {
		check(w.t, s.Kill())
	}
}

// claim creates an ephemeral znode, and returns its session.
func (w world) claim(name string) int64 {
	w.t.Helper()
	conn, err := client.Dial(w.t.Context(), w.Addrs()[0], client.NewSession(10*time.Minute))
	check(w.t, err)
	defer conn.Close()
	reply, err := conn.Do(protocol.Op{Code: protocol.OpCreate, Path: []byte(name), Mode: protocol.Ephemeral, ACL: protocol.AppendACL(nil, protocol.OpenACL())})
	check(w.t, errors.Join(err, reply.Err()))
	return conn.Session.Session
}

// A program is a running example.
type program struct {
	world
	cmd    *exec.Cmd
	stdin  io.Closer
	exited chan struct{}

	mu       sync.Mutex
	unread   []string // lines of its standard output
	log      string
	sessions []int64 // one for each connection
}

var connectedLine = regexp.MustCompile(`authenticated: id=(-?\d+)`)

func (w world) start(name string, args ...string) *program {
	w.t.Helper()
	args = append([]string{"-timeout=10m", "-servers=" + strings.Join(w.Addrs(), ",")}, args...)
	p := &program{world: w, cmd: exec.CommandContext(w.t.Context(), filepath.Join(binaries, name), args...), exited: make(chan struct{})}
	stdin, err := p.cmd.StdinPipe()
	check(w.t, err)
	stdout, err := p.cmd.StdoutPipe()
	check(w.t, err)
	stderr, err := p.cmd.StderrPipe()
	check(w.t, err)
	check(w.t, p.cmd.Start())
	p.stdin = stdin
	var readers sync.WaitGroup
	readers.Go(func() { p.read(stdout, func(line string) { p.unread = append(p.unread, line) }) })
	readers.Go(func() { p.read(stderr, p.seeLog) })
	go func() {
		readers.Wait()
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	w.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *program) read(stream io.Reader, see func(line string)) {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		p.t.Logf("%s %d: %s", filepath.Base(p.cmd.Path), p.cmd.Process.Pid, lines.Text())
		p.mu.Lock()
		see(lines.Text())
		p.mu.Unlock()
	}
}

func (p *program) seeLog(line string) {
	p.log += line + "\n"
	if match := connectedLine.FindStringSubmatch(line); match != nil {
		id, _ := strconv.ParseInt(match[1], 10, 64)
		p.sessions = append(p.sessions, id)
	}
}

func (p *program) await(what string, done func() bool) {
	p.t.Helper()
	eventually(p.t, what, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return done()
	})
}

// says waits for a line with the prefix, drops all up to it, and returns the rest of it.
func (p *program) says(prefix string) (rest string) {
	p.t.Helper()
	p.await(strconv.Quote(prefix), func() bool {
		i := slices.IndexFunc(p.unread, func(line string) bool { return strings.HasPrefix(line, prefix) })
		if i >= 0 {
			rest, p.unread = p.unread[i][len(prefix):], p.unread[i+1:]
		}
		return i >= 0
	})
	return rest
}

func (p *program) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread = nil
}

func (p *program) hasNotSaid(prefix string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(p.unread, func(line string) bool { return strings.HasPrefix(line, prefix) }) {
		p.t.Fatalf("it said %q", p.unread)
	}
}

func (p *program) exits(code int, complaint string) *program {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%q did not exit", p.cmd.Args)
	}
	if p.cmd.ProcessState.ExitCode() != code || !strings.Contains(p.log, complaint) {
		p.t.Fatalf("%q gave %v, want code %d and %q", p.cmd.Args, p.cmd.ProcessState, code, complaint)
	}
	return p
}

func (p *program) succeeds() *program {
	p.t.Helper()
	return p.exits(0, "")
}

// session returns the id of the latest session.
func (p *program) session() (id int64) {
	p.t.Helper()
	p.await("a session", func() bool {
		if len(p.sessions) > 0 {
			id = p.sessions[len(p.sessions)-1]
		}
		return id != 0
	})
	return id
}

func (p *program) drop() {
	p.t.Helper()
	eventually(p.t, "a connection to drop", func() bool { return p.DropConnection(p.session()) == nil })
}

// expire returns once the program has a new session.
func (p *program) expire() {
	p.t.Helper()
	old := p.session()
	check(p.t, p.ExpireSession(old))
	eventually(p.t, "a new session", func() bool { return p.session() != old })
}

// crash kills the program, and spares the test the wait for its session to expire.
func (p *program) crash() {
	p.t.Helper()
	id := p.session()
	check(p.t, p.cmd.Process.Kill())
	<-p.exited
	check(p.t, p.ExpireSession(id))
}

// startUnlucky starts a program whose first write loses its reply, and returns
// once it has reconnected.
func (w world) startUnlucky(name string, args ...string) *program {
	w.t.Helper()
	check(w.t, w.LoseNextReply())
	p := w.start(name, args...)
	p.await("a second connection", func() bool { return len(p.sessions) > 1 })
	return p
}
