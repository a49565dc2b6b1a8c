package peer

import (
	"bytes"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// A collector encodes packets again while they are valid.
type collector struct {
	Handler
	bytes     []byte
	delivered chan int
}

func (c *collector) Packets(_ *Link, packets []quorum.Packet) {
	for _, p := range packets {
		c.bytes = p.Append(c.bytes)
	}
	c.delivered <- len(packets)
}

// The sender stops in the middle of a packet until all before it are delivered.
func TestALinkDeliversWholePacketsWithoutWaitingForTheNext(t *testing.T) {
	const count = 3000
	random := rand.New(rand.NewPCG(1, 1))
	var sent []byte
	var dataEnds []int
	for i := range count {
		p := quorum.Packet{Type: quorum.Request, Zxid: protocol.Zxid(i), Data: bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(14)))}
		switch {
		case i%500 == 499:
			p.Data = bytes.Repeat([]byte{byte(i)}, 300_000)
		case i%7 == 0:
			p.Data = nil
		case i%3 == 0:
			p.Who = []protocol.Identity{{Scheme: "digest", ID: string(p.Data)}}
		}
		dataEnds, sent = append(dataEnds, len(sent)+16+len(p.Data)), p.Append(sent)
	}
	near, far := net.Pipe()
	got := &collector{delivered: make(chan int, count)}
	link, ended := New(Options{MaxValue: 1 << 20}, got).newLink("test"), make(chan error)
	go func() { ended <- link.read(near, false) }()
	for written, delivered := 0, 0; delivered < count; {
		whole, end := min(delivered+1+random.IntN(200), count), len(sent)
		if whole < count {
			end = dataEnds[whole] - random.IntN(16)
		}
		if _, err := far.Write(sent[written:end]); err != nil {
			t.Fatal(err)
		}
		for written = end; delivered < whole; {
			delivered += <-got.delivered
		}
	}
	far.Close()
	if err := <-ended; !bytes.Equal(got.bytes, sent) {
		t.Errorf("the %d bytes delivered before %v are not the %d sent", len(got.bytes), err, len(sent))
	}
}
