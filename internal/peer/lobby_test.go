package peer

import (
	"net"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

func TestFullLobbyClosesOnlyTheOldestUnproved(t *testing.T) {
	l := newLobby(zerolog.Nop())
	conns := make([]net.Conn, maxUnproved+2)
	for i := range conns {
		conns[i], _ = net.Pipe()
		if leave := l.enter(conns[i]); i == 0 {
			leave()
		}
	}
	for i, conn := range conns {
		if closed := conn.SetDeadline(time.Time{}) != nil; closed != (i == 1) {
			t.Errorf("connection %d: closed is %v", i, closed)
		}
	}
}
