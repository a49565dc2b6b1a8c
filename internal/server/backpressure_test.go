package server_test

import (
	"flag"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

var drainedReads = flag.Int("reads", 200, "how many reads of 1 MB the slow client takes between its writes")

const megabyte = 1_000_000

// sendFlood sends a write of 1 MB, many reads of it, and another write.
func sendFlood(t *testing.T, conn *client.Conn, reads int) {
	send(conn, set("/big", make([]byte, megabyte)))
	for range reads {
		send(conn, get("/big"))
	}
	send(conn, set("/big", []byte("last")))
	var sender errgroup.Group
	sender.Go(conn.Flush) // it may block, or fail once the server gives up
	t.Cleanup(func() {
		conn.Close()
		_ = sender.Wait()
	})
}

// The server must take no more requests than the socket's buffers hold replies.
func TestAClientThatStopsReadingIsHeldBackAndThenClosed(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	bystander := s.open()
	do(t, bystander, create("/big", protocol.Persistent))
	sendFlood(t, s.dial(client.NewSession(3*time.Second)), 10_000)
	eventually(t, "the server to give up", func() bool { return len(s.warnings()) > 0 })
	if taken := s.srvr("Received"); taken > 64 {
		t.Errorf("the server took %d requests", taken)
	}
	if data, _ := dataAndStat(do(t, bystander, get("/big"))); len(data) != megabyte {
		t.Errorf("the value has %d bytes, want the first write's", len(data))
	}
	s.wantWarning("the client stopped reading its replies")
}

func TestLargeReadsBetweenTwoWritesAllSeeTheFirst(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	bystander, conn := s.open(), s.open()
	do(t, bystander, create("/big", protocol.Persistent))
	sendFlood(t, conn, *drainedReads)
	check(t, next(t, conn).Err())
	for i := range *drainedReads {
		reply := next(t, conn)
		if data, stat := dataAndStat(reply); reply.Xid != int32(i+2) || len(data) != megabyte || stat.Version != 1 {
			t.Fatalf("read %d has xid %d, %d bytes and version %d", i, reply.Xid, len(data), stat.Version)
		}
		if i%50 == 0 {
			do(t, bystander, set("/", nil))
			if ahead := s.srvr("Received") - i - i/50; ahead > 64 {
				t.Fatalf("the server is %d requests ahead of the client", ahead)
			}
		}
	}
	check(t, next(t, conn).Err())
}
