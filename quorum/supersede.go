package quorum

import "github.com/gozk/gozk/protocol"

// Supersede replaces the whole history by one that install stores, which ends at
// the start of an epoch that nobody has used. That history is the best in the
// next election. If a quorum goes on without this server, it is dropped like any
// other that was never committed.
func (n *Node) Supersede(zxid protocol.Zxid, install func()) {
	n.endRole()
	if n.Standalone {
		install()
		n.history.reset(zxid)
		n.Start()
		return
	}
	// As in a sync, the epoch is accepted first and becomes current last.
	n.acceptedEpoch, n.currentEpoch = zxid.Epoch(), zxid.Epoch()
	n.host.Store.SetAcceptedEpoch(n.acceptedEpoch)
	install()
	n.history.reset(zxid)
	n.host.Store.SetCurrentEpoch(n.currentEpoch)
	n.election.began = n.host.Now()
	n.look("a snapshot was restored")
}
