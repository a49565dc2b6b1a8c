package quorum

import "github.com/gozk/gozk/protocol"

// Barriers returns how many tokens of [Node.Barrier] wait on this leader.
func (n *Node) Barriers() int {
	if n.leader == nil {
		return 0
	}
	return len(n.leader.barriers)
}

// A barrier waits for a transaction to commit and for proof of leadership.
type barrier struct {
	after protocol.Zxid
	nonce protocol.Zxid // of the first ping sent after it
	token any
}

// Barrier asks a serving leader to pass token to the service once everything
// proposed so far is applied and a quorum has shown that it still follows. The
// token comes back before any later transaction is committed.
func (n *Node) Barrier(token any) {
	lead := n.leader
	lead.barriers = append(lead.barriers, barrier{after: n.history.last, nonce: lead.nonce + 1, token: token})
}

func (n *Node) passProvenBarriers() {
	lead := n.leader
	for len(lead.barriers) > 0 && lead.barriers[0].after <= n.history.committed {
		nonce := lead.barriers[0].nonce
		if !n.Standalone && !n.followerQuorum(func(l *learner) bool { return l.echoed >= nonce }) {
			break
		}
		n.passBarrier()
	}
	if waiting := len(lead.barriers); waiting > 0 {
		newest := lead.barriers[waiting-1]
		if newest.nonce > lead.nonce && newest.after == n.history.last {
			n.ping()
		}
	}
}

func (n *Node) passBarrier() {
	lead := n.leader
	token := lead.barriers[0].token
	lead.barriers[0] = barrier{}
	lead.barriers = lead.barriers[1:]
	n.host.Service.BarrierPassed(token)
}
