package replica

import (
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

// minPeerValue lets a server with a small jute.maxbuffer still follow a leader
// with the default.
const minPeerValue = 2 << 20

// peerEvents turns what the network hears into steps.
type peerEvents struct{ *Replica }

func (r peerEvents) Vote(from int64, vote quorum.Vote) {
	r.step(func() { r.core.Node().ReceiveVote(from, vote) })
}

func (r peerEvents) Unreachable(id int64) { r.step(func() { r.core.Node().Unreachable(id) }) }

func (r peerEvents) Accepted(link *peer.Link) { r.step(func() { r.core.Node().Accept(link) }) }

func (r peerEvents) Progress(link *peer.Link) { r.step(func() { r.core.Node().LinkActive(link) }) }

func (r peerEvents) Closed(link *peer.Link, cause error) {
	r.step(func() { r.core.Node().LinkClosed(link, cause) })
}

// Packets waits only for this server's own disk. Waiting for commits would
// block the acknowledgements that share the link.
func (r peerEvents) Packets(link *peer.Link, packets []quorum.Packet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil && r.core.DiskLoad() > fullDiskLoad {
		r.stepped.Wait()
	}
	r.stepLocked(func() {
		node, fetched := r.core.Node(), 0
		for i, p := range packets {
			if i == fetched {
				fetched += r.core.prefetchForwarded(packets[i:])
			}
			node.Receive(link, p)
		}
		node.LinkActive(link)
	})
}

func (r peerEvents) Snapshot(link *peer.Link, p quorum.Packet, stream *jute.Decoder) error {
	tree, err := r.core.ReadSnapshot(p, stream)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		tree.Close()
		return r.err
	}
	r.stepLocked(func() { r.core.ReceiveSnapshot(link, p, tree) })
	return nil
}
