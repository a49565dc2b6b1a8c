package server_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

// Every session pipelines watched reads and writes of one znode.
func TestEventsAndRepliesKeepTheirOrderUnderConcurrency(t *testing.T) {
	s := newServer(t)
	do(t, s.open(), create("/a", protocol.Persistent))
	var sessions errgroup.Group
	for i := range 6 {
		conn := s.open()
		sessions.Go(func() error { return watchAndWrite(conn, 1+i*i, 2+i) })
	}
	check(t, sessions.Wait())
}

func watchAndWrite(conn *client.Conn, window, writeEvery int) error {
	read := get("/a")
	read.Watch = true
	var watching bool
	var watched, latest protocol.Zxid // the mzxid that was watched, and the last zxid heard
	for xid := int32(1); xid < 1500; {
		for i := range int32(window) {
			if int(xid+i)%writeEvery == 0 {
				send(conn, set("/a", nil))
			} else {
				send(conn, read)
			}
		}
		if err := conn.Flush(); err != nil {
			return err
		}
		for end := xid + int32(window); xid < end; {
			frame, err := conn.Next()
			if err = errors.Join(err, frame.Err()); err != nil {
				return err
			}
			if frame.Zxid < latest {
				return fmt.Errorf("zxid %v came after %v", frame.Zxid, latest)
			}
			latest = frame.Zxid
			if frame.Xid == protocol.XidEvent {
				if !watching || frame.Zxid <= watched {
					return fmt.Errorf("the event of %v came before the reply that set its watch", frame.Zxid)
				}
				watching = false
				continue
			}
			if frame.Xid != xid {
				return fmt.Errorf("xid %d came in place of %d", frame.Xid, xid)
			}
			shown := frame.Zxid
			isRead := int(xid)%writeEvery != 0
			if xid++; isRead {
				_, stat := dataAndStat(frame)
				shown = stat.Mzxid
			}
			if watching && shown != watched {
				return fmt.Errorf("a reply showed %v before the event for the watch on %v", shown, watched)
			}
			watching, watched = isRead, shown
		}
	}
	return nil
}

func TestCloseSessionSendsEventsThenItsReplyThenCloses(t *testing.T) {
	conn := newServer(t).open()
	do(t, conn, create("/mine", protocol.Ephemeral))
	do(t, conn, protocol.Op{Code: protocol.OpExists, Path: []byte("/mine"), Watch: true})
	do(t, conn, protocol.Op{Code: protocol.OpGetChildren, Path: []byte("/"), Watch: true})
	reply, err := conn.Call(protocol.OpCloseSession, nil)
	check(t, errors.Join(err, reply.Err()))
	want := []client.Event{
		{Zxid: reply.Zxid, Type: protocol.EventDeleted, Path: "/mine"},
		{Zxid: reply.Zxid, Type: protocol.EventChildrenChanged, Path: "/"},
	}
	if got := conn.TakeEvents(); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantClosed(t, conn)
}
