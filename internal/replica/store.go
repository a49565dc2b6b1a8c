package replica

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

// store is the core as Zab's disk.
type store struct{ *Core }

func (s store) Copy(zxid protocol.Zxid, txn []byte) []byte {
	if s.mode < Standalone { // a sync's zxids can be below what is released
		return bytes.Clone(txn)
	}
	return s.space.keep(zxid, append(s.space.room(len(txn), s.node.Released()), txn...))
}

func (s store) Append(txn quorum.Txn) {
	s.Store.Append(txn.Zxid, txn.Data)
	s.activity.Proposals.note(len(txn.Data))
}

func (s store) Flush() {
	s.unlockState()
	_, err := s.Store.Sync()
	must(err)
}

func (s store) Truncate(zxid protocol.Zxid) bool {
	s.setMode(Down)
	err := s.Store.Truncate(zxid)
	if errors.Is(err, storage.ErrCannotTruncate) {
		return false
	}
	must(err)
	if s.State.Tree.Zxid() > zxid {
		s.reload()
	}
	return true
}

func (s store) AdoptSnapshot() {
	s.setMode(Down)
	s.replaceTree(s.incoming)
	s.incoming, s.digests.fuzzy = nil, true
}

func (s store) KeepSnapshot() {
	must(s.startSnapshot().finish(true))
	s.endSnapshot()
	s.digests.fuzzy = false
}

func (s store) DiscardSnapshot() { s.reload() }

func (s store) SetAcceptedEpoch(epoch int64) { must(s.Store.SetAcceptedEpoch(epoch)) }

func (s store) SetCurrentEpoch(epoch int64) { must(s.Store.SetCurrentEpoch(epoch)) }

func (s store) SetMembers(active, latest *membership.Config) {
	must(s.MembersFile.SaveMembers(active))
	if latest != active {
		s.SetNextMembers(latest)
	}
}

func (s store) SetNextMembers(members *membership.Config) {
	must(s.MembersFile.SaveNextMembers(members))
}

// ReadSnapshot reads the stream that follows a Snap packet. It touches nothing
// of the core's, so it runs outside Step.
func (c *Core) ReadSnapshot(p quorum.Packet, stream *jute.Decoder) (*datatree.Tree, error) {
	tree, err := datatree.Load(stream, p.Zxid, c.treeOptions())
	if err != nil {
		return nil, fmt.Errorf("reading the leader's snapshot: %w", err)
	}
	if stream.Text() != quorum.SnapTrailer {
		tree.Close()
		return nil, errors.Join(errors.New("the leader's snapshot lacks its trailer"), stream.Err())
	}
	return tree, nil
}

// ReceiveSnapshot is [quorum.Node.Receive] for a Snap packet. It owns the tree.
func (c *Core) ReceiveSnapshot(link quorum.Link, p quorum.Packet, tree *datatree.Tree) {
	c.incoming = tree
	defer func() {
		if c.incoming != nil {
			c.incoming.Close()
			c.incoming = nil
		}
	}()
	c.node.Receive(link, p)
}
