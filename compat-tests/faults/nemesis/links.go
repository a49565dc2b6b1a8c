package nemesis

import (
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/network"
)

// partition cuts off a minority. Its clients still reach it.
func partition(s *strike) (string, error) {
	few := s.minority()
	return s.separate(few, s.except(few...)), nil
}

// bridge splits the servers in two halves, with one server that reaches both.
func bridge(s *strike) (string, error) {
	middle := s.up[0]
	rest := shuffle(s.random, s.except(middle))
	return s.separate(rest[:len(rest)/2], rest[len(rest)/2:]) + ", joined by " + s.describe(middle), nil
}

func oneWay(s *strike) (string, error) {
	from := s.minority()
	to := s.except(from...)
	if s.random.IntN(2) == 0 {
		from, to = to, from
	}
	s.cut(from, to)
	return s.describe(from...) + " cannot send to " + s.describe(to...), nil
}

func slowLinks(s *strike) (string, error) {
	victims, limit := s.minority(), between(s.random, 20*time.Millisecond, 400*time.Millisecond)
	for _, victim := range victims {
		for node := network.Clients; node <= len(s.Servers); node++ {
			s.Network.Slow(victim.ID, node, between(s.random, 0, limit))
			s.Network.Slow(node, victim.ID, between(s.random, 0, limit))
		}
	}
	return fmt.Sprint(s.describe(victims...), " by up to ", limit.Round(time.Millisecond)), nil
}

// resetLinks strikes several times, so that it also meets the recovery from itself.
func resetLinks(s *strike) (string, error) {
	var victims []*cluster.Server
	for range 1 + s.random.IntN(5) {
		victim := s.victims()[0]
		s.Network.Reset(victim.ID)
		victims = append(victims, victim)
		time.Sleep(between(s.random, 0, 80*time.Millisecond))
	}
	return s.describe(victims...), nil
}

// cutClients holds back the requests to some servers, or their replies.
func cutClients(s *strike) (string, error) {
	return s.each(s.some(cluster.Gozk, cluster.Rigged, cluster.Apache), func(victim *cluster.Server) error {
		ends := shuffle(s.random, []int{network.Clients, victim.ID})
		s.Network.Cut(ends[0], ends[1])
		return nil
	})
}

func (s *strike) except(servers ...*cluster.Server) []*cluster.Server {
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server *cluster.Server) bool { return slices.Contains(servers, server) })
}

func (s *strike) separate(a, b []*cluster.Server) string {
	s.cut(a, b)
	s.cut(b, a)
	return s.describe(a...) + " | " + s.describe(b...)
}

func (s *strike) cut(senders, receivers []*cluster.Server) {
	for _, from := range senders {
		for _, to := range receivers {
			s.Network.Cut(from.ID, to.ID)
		}
	}
}
