package quorum

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

const (
	// redialWait spaces the dials to an Apache leader, which binds its port late.
	redialWait = 10 * time.Millisecond
	// probeWait spaces the votes sent to it. It starts to lead only after a
	// whole finalizeWait in which no vote arrives.
	probeWait = 2 * finalizeWait
)

// upstream is a follower's or observer's end of the link to its leader.
type upstream struct {
	link    Link // nil while waiting for dialAt
	dialAt  time.Duration
	giveUp  time.Duration // on a leader that does not answer
	probeAt time.Duration
	dials   int
	heard   time.Duration
	phase   phase
	epoch   int64
	native  bool
	// unsaved is set from Snap until NewLeader: the state is in memory only,
	// and the log still ends at lastSaved.
	unsaved   bool
	lastSaved protocol.Zxid
	// members came with NewLeader.
	members *membership.Config
	acked   protocol.Zxid
	decoded protocol.Txn
}

func (n *Node) follow() {
	// Back off from a leader that keeps refusing this server.
	pause := min(redialWait*time.Duration(n.failedFollows*n.failedFollows), time.Second)
	n.failedFollows = min(n.failedFollows+1, 10)
	now := n.host.Now()
	n.role = n.learnerRole()
	n.upstream = &upstream{phase: greeted, dialAt: now + pause, probeAt: now + probeWait, giveUp: now + pause + gatherWait}
	n.wakeUpstream(now)
}

// SendToLeader sends one of the service's packets, if there is a link.
func (n *Node) SendToLeader(p Packet) {
	if n.upstream != nil && n.upstream.link != nil {
		n.upstream.link.Send(p)
	}
}

// LeaderIsNative reports whether this server learns from a gozk server.
func (n *Node) LeaderIsNative() bool { return n.upstream != nil && n.upstream.native }

// Rejoin leaves the leader and looks for it again. If distrust is set, the
// next sync replaces this server's state by a snapshot.
func (n *Node) Rejoin(reason string, distrust bool) {
	n.wantsSnapshot = n.wantsSnapshot || distrust
	n.look(reason)
}

func (n *Node) dial(now time.Duration) {
	u := n.upstream
	u.link, u.heard = n.host.Network.Dial(n.upstreamAddresses(u.dials)), now
	u.dials++
	kind := FollowerInfo
	if n.role == Observing {
		kind = ObserverInfo
	}
	g := greeting{id: n.ID, membersVersion: n.members.Version(), wantsSnapshot: n.wantsSnapshot}
	u.link.Send(Packet{Type: kind, Zxid: protocol.EpochStart(n.acceptedEpoch), Data: g.encode()})
}

// upstreamAddresses returns where to make the given attempt. With an observer
// master port, an observer tries each follower before it burdens the leader.
func (n *Node) upstreamAddresses(attempt int) []string {
	var leader membership.Server
	var followers []membership.Server
	for _, server := range n.servers {
		if server.ID == n.LeaderID() {
			leader = server
		} else if !server.Observer && !n.election.absent[server.ID] {
			followers = append(followers, server)
		}
	}
	if n.role != Observing || n.ObserverMasterPort == 0 || attempt >= len(followers) || n.failedFollows > 3 {
		return quorumAddresses(leader)
	}
	var addresses []string
	for _, address := range followers[(uint64(n.ID)+uint64(attempt))%uint64(len(followers))].Addresses {
		addresses = append(addresses, net.JoinHostPort(address.Host, strconv.Itoa(n.ObserverMasterPort)))
	}
	return addresses
}

func quorumAddresses(server membership.Server) (addresses []string) {
	for _, address := range server.Addresses {
		addresses = append(addresses, address.Quorum())
	}
	return addresses
}

func (n *Node) wakeUpstream(now time.Duration) {
	u := n.upstream
	switch {
	case u.link == nil && now >= u.dialAt:
		n.dial(now)
	case u.link != nil && now-u.heard > n.patience(u.phase == upToDate):
		n.loseLeader("the leader was silent for too long")
	}
}

func (n *Node) upstreamClosed(cause error) {
	u := n.upstream
	if now := n.host.Now(); u.phase == greeted && now < u.giveUp {
		u.link.Close()
		u.link, u.dialAt = nil, now+redialWait
		if now >= u.probeAt {
			u.probeAt = now + probeWait
			n.host.Network.SendVote(n.LeaderID(), n.ownVote()) // if it has died, this finds out
		}
		return
	}
	n.loseLeader("the link to the leader closed: " + cause.Error())
}

func (n *Node) loseLeader(reason string) {
	n.markAbsent(n.LeaderID())
	n.look(reason)
}

func (n *Node) leaveUpstream() {
	u := n.upstream
	n.upstream = nil
	if u.link != nil {
		u.link.Close()
	}
	if u.unsaved {
		n.host.Store.DiscardSnapshot()
		n.history.reset(u.lastSaved)
	}
}

func (n *Node) fromUpstream(p Packet) {
	u := n.upstream
	var err error
	switch {
	case p.Type == Proposal && u.phase >= feeding:
		err = n.takeProposal(p.Zxid, p.Data)
	case (p.Type == Commit || p.Type == CommitAndActivate) && u.phase >= feeding:
		err = n.takeCommit(p)
	case (p.Type == Inform || p.Type == InformAndActivate) && u.phase >= feeding:
		err = n.takeInform(p)
	case p.Type == Ping && u.phase < upToDate:
	case p.Type == Ping, (p.Type == Sync || p.Type == Revalidate) && n.serving, p.Type == Keys && u.native:
		n.host.Service.FromLeader(p)
	case p.Type == LeaderInfo && u.phase == greeted:
		err = n.acceptEpoch(p)
	case (p.Type == Diff || p.Type == Trunc || p.Type == Snap) && u.phase == accepted:
		err = n.openSync(p)
	case p.Type == ActiveMembers && u.phase == feeding:
		var members *membership.Config
		if members, err = membership.Parse(p.Data); err == nil {
			n.activateMembers(members)
		}
	case p.Type == NewLeader && u.phase == feeding:
		err = n.finishSync(p)
	case p.Type == UpToDate && u.phase == synced:
		n.becomeUpToDate()
	default:
		err = fmt.Errorf("unexpected packet of type %d", p.Type)
	}
	if err != nil {
		n.Log.Warn().Err(err).Int64("leader", n.LeaderID()).Msg("closing the link to the leader")
		n.look("the leader's packet could not be used")
	}
}

func (n *Node) acceptEpoch(p Packet) error {
	u := n.upstream
	u.epoch, u.native, u.phase = p.Zxid.Epoch(), leaderIsNative(p.Data), accepted
	reported := int32(n.currentEpoch)
	switch {
	case u.epoch < n.acceptedEpoch:
		return fmt.Errorf("its epoch %d is below the accepted epoch %d", u.epoch, n.acceptedEpoch)
	case u.epoch == n.acceptedEpoch:
		reported = -1
	default:
		n.acceptedEpoch = u.epoch
		n.host.Store.SetAcceptedEpoch(u.epoch)
	}
	last := n.history.last
	if n.wantsSnapshot && !u.native {
		last = protocol.NoZxid
	}
	u.link.Send(Packet{Type: AckEpoch, Zxid: last, Data: jute.AppendInt32(nil, reported)})
	return nil
}
