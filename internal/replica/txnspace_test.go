package replica

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/gozk/gozk/protocol"
)

// The backlog swings from nothing to more than the slab holds.
func TestSpaceIsReusedOnlyOnceReleased(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var space txnSpace
	var held [][]byte
	var released protocol.Zxid
	places, reused := map[*byte]bool{}, 0
	for _, backlog := range []int{0, 50, 600, 10, 4000, 600} {
		for range 5000 {
			zxid, size := released+protocol.Zxid(len(held))+1, 1+random.IntN(1<<(9+random.IntN(8)))
			// A transaction may outgrow the room that was asked for.
			room := space.room(size-random.IntN(2)*random.IntN(size), released)
			txn := space.keep(zxid, append(room, bytes.Repeat([]byte{byte(zxid)}, size)...))
			if places[&txn[0]] {
				reused++
			}
			for places[&txn[0]], held = true, append(held, txn); len(held) > backlog; held = held[1:] {
				if released++; bytes.Count(held[0], []byte{byte(released)}) != len(held[0]) {
					t.Fatalf("with a backlog of %d, transaction %d was overwritten", backlog, released)
				}
			}
		}
	}
	if reused == 0 || space.slab == nil || len(space.slab) > 0 {
		t.Errorf("%d places were reused, and %d bytes of slab are left", reused, len(space.slab))
	}
}
