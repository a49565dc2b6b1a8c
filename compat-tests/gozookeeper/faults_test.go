package gozookeeper

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/zktest"
)

// A journal keeps the servers' log, and passes it on to the test.
type journal struct {
	test  io.Writer
	mu    sync.Mutex
	lines []string
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, string(line))
	return j.test.Write(line)
}

func (j *journal) count(text string) (n int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range j.lines {
		if strings.Contains(line, text) {
			n++
		}
	}
	return n
}

func TestBadBytesOnAPeerPortCloseOnlyThatLink(t *testing.T) {
	t.Parallel()
	log := &journal{test: t.Output()}
	e := zktest.NewEnsemble(t, 3, zktest.WithLog(log))
	c := connect(t, e.Servers()[0])
	_, before := c.get(c.create("/a", "", 0))

	garbage := bytes.Repeat([]byte{0xde, 0xad, 0xbe, 0xef}, 64)
	stranger := func() []byte { return jute.AppendInt64(nil, 99) }
	packet := func(kind quorum.PacketType, data string) []byte {
		return (&quorum.Packet{Type: kind, Data: []byte(data)}).Append(nil)
	}
	cases := map[string][]byte{
		"election/garbage":         garbage,
		"election/oversized hello": jute.AppendInt32(append(jute.AppendInt64(nil, -65536), stranger()...), math.MaxInt32),
		"election/oversized vote":  jute.AppendInt32(stranger(), math.MaxInt32),
		"election/malformed vote":  jute.AppendBuffer(stranger(), garbage),
		"quorum/garbage":           garbage,
		"quorum/oversized packet":  jute.AppendInt32(packet(quorum.FollowerInfo, "")[:12], math.MaxInt32),
		"quorum/short greeting":    packet(quorum.FollowerInfo, "x"),
		"quorum/unknown packet":    packet(12345, "x"),
	}
	leader, followers := roles(t, e)
	for name, bad := range cases {
		for _, s := range []*zktest.Server{leader, followers[0]} {
			t.Run(name+"/"+s.Mode(), func(t *testing.T) {
				address := peerPorts(s).Quorum()
				if strings.HasPrefix(name, "election") {
					address = peerPorts(s).Election()
				}
				conn, err := net.Dial("tcp", address)
				check(t, err)
				defer conn.Close()
				lines := func() int { return log.count(conn.LocalAddr().String()) }
				earlier := lines()
				check(t, errors.Join(conn.SetDeadline(time.Now().Add(patience)), errorOf(conn.Write(bad))))
				if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatal("the link stayed open")
				}
				eventually(t, "the link is logged", func() bool { return lines() > earlier })
				c.set("/a", name)
				wantEqual(t, "the number of log lines", lines()-earlier, 1)
			})
		}
	}
	wantEqual(t, "the epoch", c.set("/a", "end").Mzxid>>32, before.Czxid>>32)
	wantTrees(t, map[string]string{"/a": "end"}, e.Servers()...)
}

var errDiskFull = errors.New("no space left on the test disk")

// failDisk makes one kind of operation fail, on the servers that broken names.
func failDisk(failing string, broken func(id int64) bool) zktest.Option {
	return adjust(func(o *node.Options) {
		o.FS.(*vfs.Mem).SetHook(func(op, _ string) error {
			if op == failing && broken(o.Config.ServerID) {
				return errDiskFull
			}
			return nil
		})
	})
}

func TestFailedDiskStopsTheServerBeforeItAnswers(t *testing.T) {
	t.Parallel()
	for _, op := range []string{"write", "sync"} {
		t.Run(op, func(t *testing.T) {
			var broken atomic.Bool
			s := zktest.NewServer(t, failDisk(op, func(int64) bool { return broken.Load() }))
			c := connect(t, s)
			c.create("/before", "", zk.FlagEphemeral)
			broken.Store(true)
			wantError(t, errorOf(c.Create("/after", nil, 0, open)), zk.ErrConnectionClosed)
			awaitMode(t, "stopped", s)
			wantError(t, s.Stop(), errDiskFull)
			broken.Store(false)
			check(t, s.Restart())
			c.wantOwner("/before")
		})
	}
}

func TestFailedDisksGiveNoQuorum(t *testing.T) {
	t.Parallel()
	var onlySound atomic.Int64
	e := zktest.NewEnsemble(t, 3, failDisk("sync", func(id int64) bool { return onlySound.Load() != 0 && onlySound.Load() != id }))
	leader, followers := roles(t, e)
	c := connect(t, leader)
	onlySound.Store(leader.ID)
	wantError(t, errorOf(c.Create("/a", nil, 0, open)), zk.ErrConnectionClosed)
	awaitMode(t, "stopped", followers...)
	onlySound.Store(0)
	for _, s := range followers {
		wantError(t, s.Stop(), errDiskFull)
		check(t, s.Restart())
	}
	c.settle()
}

// A tamperer changes one byte of what it reads, once.
type tamperer struct {
	net.Conn
	armed *atomic.Bool
}

func (c tamperer) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if at := bytes.Index(p[:n], []byte("genuine")); at >= 0 && c.armed.Swap(false) {
		p[at] = 'X'
	}
	return n, err
}

func TestDivergedReplicaResyncs(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	log := &journal{test: t.Output()}
	e := zktest.NewEnsemble(t, 3, zktest.WithLog(log), onDial(func(_ int64, _ string, conn net.Conn) (net.Conn, error) {
		return tamperer{conn, &armed}, nil
	}))
	leader, followers := roles(t, e)
	armed.Store(true)
	want := map[string]string{"/a": "genuine"}
	check(t, leader.Seed(want))
	eventually(t, "the mismatch is noticed", func() bool { return log.count("digest mismatch") > 0 })
	wantTrees(t, want, followers...)
	// The bad transaction must be gone from the disk too.
	for _, s := range followers {
		check(t, errors.Join(s.Restart(), e.WaitReady()))
	}
	wantTrees(t, want, e.Servers()...)
	wantEqual(t, "the number of mismatches", log.count("digest mismatch"), 1)
}
