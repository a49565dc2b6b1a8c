package quorum

import (
	"slices"

	"github.com/gozk/gozk/quorum/membership"
)

// Members returns the active membership. It is nil on a standalone server.
func (n *Node) Members() *membership.Config { return n.members }

// Reconfiguring reports whether a new membership is proposed and not yet active.
func (n *Node) Reconfiguring() bool { return n.next != nil }

// latestMembers returns the proposed membership if there is one.
func (n *Node) latestMembers() *membership.Config {
	if n.next != nil {
		return n.next
	}
	return n.members
}

func (n *Node) isVoter(id int64) bool {
	return n.members.IsVoter(id) || n.next != nil && n.next.IsVoter(id)
}

// isQuorum requires both memberships while one is being replaced.
func (n *Node) isQuorum(has func(id int64) bool) bool {
	return n.members.IsQuorum(has) && (n.next == nil || n.next.IsQuorum(has))
}

// announceServers lists the servers of both memberships, at their active addresses.
func (n *Node) announceServers() {
	n.servers, n.membersText = slices.Clone(n.members.Servers()), n.members.Text()
	for _, server := range n.latestMembers().Servers() {
		if _, active := n.members.Server(server.ID); !active {
			n.servers = append(n.servers, server)
		}
	}
	n.host.Network.SetServers(n.servers)
}

// proposeMembers records the membership that may become active. One that is not newer
// than the active membership withdraws an earlier proposal.
func (n *Node) proposeMembers(members *membership.Config) {
	if members.Version() <= n.members.Version() {
		members = n.members
	}
	if !n.Reconfig || members.Version() == n.latestMembers().Version() {
		return
	}
	n.host.Store.SetNextMembers(members)
	n.next = members
	if members == n.members {
		n.next = nil
	}
	n.announceServers()
}

// activateMembers makes a committed membership the active one, unless it is old.
func (n *Node) activateMembers(members *membership.Config) {
	if !n.Reconfig || members.Version() <= n.members.Version() {
		return
	}
	n.members = members
	if n.latestMembers().Version() <= members.Version() {
		n.next = nil
	}
	n.host.Store.SetMembers(members, n.latestMembers())
	n.announceServers()
	n.Log.Info().Bytes("members", members.Text()).Msg("membership changed")
}

// learnerRole returns the role that this server takes under another's lead. One
// that is not a member follows without a vote, as a joiner must.
func (n *Node) learnerRole() Role {
	if self, ok := n.members.Server(n.ID); ok && self.Observer {
		return Observing
	}
	return Following
}
