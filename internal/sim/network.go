package sim

import (
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

const maxServers = 8

// network carries ordered streams. A partition holds a stream back, as TCP
// would, and loses votes.
type network struct {
	routes [maxServers + 1][maxServers + 1]route
	// held are the links that a partition has stopped.
	held []*link
	// halfOpen are links whose other end lost power without a word.
	halfOpen []*link
}

type route struct {
	blocked  bool
	voteAt   time.Duration // when the last vote arrives
	lastVote []byte
}

func (w *world) route(from, to int64) *route { return &w.network.routes[from][to] }

// SetServers has nothing to do, since a server's name never changes here.
func (s *server) SetServers([]membership.Server) {}

// Dispatch implements quorum.Network. No packet waits for it here, but a real one would.
func (s *server) Dispatch() { s.undispatched = false }

// SendVote implements quorum.Network.
func (s *server) SendVote(to int64, vote quorum.Vote) {
	if vote.Role == quorum.Looking && vote.Candidate.ID == s.id {
		s.require(vote.Candidate.Zxid == s.store.Durable(),
			"server %d votes with %v, but its disk ends at %v", s.id, vote.Candidate.Zxid, s.store.Durable())
	}
	s.route(s.id, to).lastVote = vote.Append(nil)
	s.sendLastVote(s.servers[to-1])
}

func (s *server) sendLastVote(target *server) {
	r, sender := s.route(s.id, target.id), s.process
	frame := r.lastVote
	r.voteAt = max(r.voteAt, s.now+s.about(s.shape.latency))
	s.after(r.voteAt-s.now, func() {
		switch {
		case r.blocked || target.dark:
		case target.process == nil:
			s.run(sender, func() { s.step(func() { s.core.Node().Unreachable(target.id) }) })
		default:
			vote, err := quorum.DecodeVote(frame)
			s.require(err == nil, "vote: %v", err)
			target.run(target.process, func() { target.step(func() { target.core.Node().ReceiveVote(s.id, vote) }) })
		}
	})
}

// repeatVotesTo sends each server's last vote again, as a new connection does.
func (n *network) repeatVotesTo(target *server) {
	for _, s := range target.servers {
		if s.process != nil && n.routes[s.id][target.id].lastVote != nil {
			s.sendLastVote(target)
		}
	}
}

// Dial implements quorum.Network.
func (s *server) Dial(addresses []string) quorum.Link {
	host, _, _ := strings.Cut(addresses[0], ":")
	id, err := strconv.Atoi(host[1:])
	s.require(err == nil, "address: %v", err)
	near := &link{server: s, owner: s.process, dialled: true}
	near.far = &link{server: s.servers[id-1], far: near}
	s.links = append(s.links, near)
	near.push(&segment{opens: true})
	return near
}

func (w *world) reconnect() {
	for from := range w.network.routes {
		for to := range w.network.routes[from] {
			w.network.routes[from][to].blocked = false
		}
	}
	held := w.network.held
	w.network.held = nil
	for _, l := range held {
		l.after(l.about(l.shape.latency), l.deliver)
	}
}

// resetLinksOf tells the far ends of a restarted machine's old links.
func (n *network) resetLinksOf(s *server) {
	kept := n.halfOpen[:0]
	for _, l := range n.halfOpen {
		if l.server == s {
			l.push(&segment{closes: true})
		} else {
			kept = append(kept, l)
		}
	}
	n.halfOpen = kept
}
