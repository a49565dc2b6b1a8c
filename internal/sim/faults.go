package sim

import (
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/storage/vfs"
)

// A fault strikes a running server, which is often the leader.
type fault struct {
	name   string
	strike func(*server)
}

func allFaults() []fault {
	return []fault{
		{"kill", func(s *server) { s.crashAndRestart(false) }},
		{"power loss", func(s *server) { s.crashAndRestart(true) }},
		{"power loss everywhere", (*server).blackOut},
		{"planned crash", func(s *server) { s.crashIn = 1 + s.rand.IntN(pick(s.world, 4, 30)) }},
		{"crash in the next election", (*server).crashElection},
		{"clean stop", (*server).stopCleanly},
		{"stall", (*server).stall},
		{"hung disk", func(s *server) { s.hungUntil = s.now + s.about(10*tick) }},
		{"isolate", func(s *server) { s.partition(func(a, b *server) bool { return a == s || b == s }) }},
		{"one-way partition", (*server).deafenOrMute},
		{"random partition", func(s *server) { s.partition(func(_, _ *server) bool { return s.chance(0.3) }) }},
		{"reset link", (*server).resetLink},
		{"lost disk", (*server).loseDisk},
	}
}

func (w *world) scheduleFault() {
	w.after(w.about(w.shape.faultEvery), func() {
		if w.calm || len(w.shape.faults) == 0 {
			return
		}
		victim := pick(w, w.servers...)
		if leader := w.leader(); leader != nil && w.chance(0.4) {
			victim = leader
		}
		if f := pick(w, w.shape.faults...); victim.process != nil {
			w.log.Info().Int64("s", victim.id).Msg("FAULT " + f.name)
			f.strike(victim)
		}
		w.scheduleFault()
	})
}

// leader returns the serving leader with the highest epoch, or nil.
func (w *world) leader() (leader *server) {
	for _, s := range w.servers {
		if s.serving() && s.core.Mode() <= replica.Leader && (leader == nil || s.core.Node().Epoch() > leader.core.Node().Epoch()) {
			leader = s
		}
	}
	return leader
}

func (s *server) blackOut() {
	for _, each := range s.servers {
		each.crashAndRestart(true)
	}
}

// crashElection kills a server, and others while they sync with the next leader.
func (s *server) crashElection() {
	s.crashAndRestart(s.chance(0.5))
	for _, each := range s.servers {
		if s.chance(0.5) {
			each.crashIn = 1 + s.rand.IntN(25)
		}
	}
}

func (s *server) stopCleanly() {
	s.run(s.process, func() {
		s.step(s.core.Node().Drain)
		s.later(s.about(4*s.shape.latency), func() {
			if s.step(s.core.Node().Stop); s.process != nil {
				s.crashAndRestart(false)
			}
		})
	})
}

func (s *server) stall() {
	p := s.process
	p.stalled = true
	s.after(s.about(pick(s.world, tick, 5*tick)), func() { s.unstall(p) })
}

func (s *server) unstall(p *process) {
	backlog := p.backlog
	p.stalled, p.backlog = false, nil
	for _, work := range backlog {
		s.run(p, work)
	}
}

func (s *server) partition(blocks func(from, to *server) bool) {
	for _, from := range s.servers {
		for _, to := range s.servers {
			if blocks(from, to) {
				s.route(from.id, to.id).blocked = true
			}
		}
	}
	s.after(s.about(pick(s.world, tick, 10*tick)), s.reconnect)
}

func (s *server) deafenOrMute() {
	deaf := s.chance(0.5)
	s.partition(func(from, to *server) bool { return deaf && to == s || !deaf && from == s })
}

func (s *server) resetLink() {
	if len(s.links) > 0 {
		pick(s.world, s.links...).cut()
	}
}

// loseDisk strikes only while every other server has all that this one has, and
// in its epoch. Zab survives no more than that.
func (s *server) loseDisk() {
	if !s.serving() || s.members == nil || len(s.members.Voters()) < 3 {
		return
	}
	node := s.core.Node()
	for _, other := range s.servers {
		if !other.serving() || other.store.Durable() < s.store.Durable() || other.core.Node().Epoch() != node.Epoch() ||
			other.core.Node().Reconfiguring() || other.members.Version() != s.members.Version() {
			return
		}
	}
	s.report["lost disk"]++
	s.crashAndRestart(false)
	s.disk = vfs.NewMem()
}

// heal ends every fault.
func (w *world) heal() {
	w.log.Info().Msg("HEAL")
	w.calm = true
	w.reconnect()
	for _, s := range w.servers {
		s.crashIn, s.hungUntil = 0, 0
		if s.process != nil {
			s.unstall(s.process)
		}
		s.start()
	}
	for _, c := range w.clients {
		c.progressed = false
	}
}
