package nemesis

import (
	"errors"
	"slices"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
)

func killLeader(s *strike) (string, error) { return s.kill(s.leader), nil }

func killMinority(s *strike) (string, error) { return s.kill(s.minority()...), nil }

func killAll(s *strike) (string, error) { return s.kill(s.Servers...), nil }

func (s *strike) kill(victims ...*cluster.Server) string {
	victims = sturdy(victims)
	s.Kill(victims...)
	return s.describe(victims...)
}

// sturdy returns the servers that can start again if they end now.
func sturdy(servers []*cluster.Server) []*cluster.Server {
	return slices.DeleteFunc(slices.Clone(servers), (*cluster.Server).Fragile)
}

func pause(s *strike) (string, error) { return s.each(s.minority(), (*cluster.Server).Pause) }

func terminate(s *strike) (string, error) {
	return s.each(sturdy(s.minority()), (*cluster.Server).Terminate)
}

func (s *strike) each(victims []*cluster.Server, act func(*cluster.Server) error) (string, error) {
	var errs []error
	for _, victim := range victims {
		errs = append(errs, act(victim))
	}
	return s.describe(victims...), errors.Join(errs...)
}
