package server_test

import (
	"testing"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

// The watchers send nothing while they wait, so only their turn can wake their senders.
func TestEachOfACrowdGetsItsEventsInOrder(t *testing.T) {
	t.Parallel()
	const crowdSize = 300 // over the 256 that a hub flushes at once
	s := newServer(t, "maxClientCnxns=0")
	writer := s.open()
	do(t, writer, create("/shared", protocol.Persistent))
	crowd := make([]*client.Conn, crowdSize)
	for i := range crowd {
		crowd[i] = s.open()
		do(t, crowd[i], protocol.Op{Code: protocol.OpAddWatch, Path: []byte("/shared")})
	}
	// A lone write finds the crowd idle. Those of a run may find it still being served.
	for _, writes := range []int{1, 1, 5} {
		var zxids []protocol.Zxid
		for range writes {
			zxids = append(zxids, do(t, writer, set("/shared", nil)).Zxid)
		}
		for i, conn := range crowd {
			for _, zxid := range zxids {
				want := client.Event{Zxid: zxid, Type: protocol.EventDataChanged, Path: "/shared"}
				if got, err := next(t, conn).Event(); got != want || err != nil {
					t.Fatalf("watcher %d got %+v, %v, want %+v", i, got, err, want)
				}
			}
		}
	}
}
