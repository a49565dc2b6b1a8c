package nemesis

import (
	"errors"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
)

func killLeader(s *strike) (string, error) { return s.kill(s.leader), nil }

func killMinority(s *strike) (string, error) { return s.kill(s.minority()...), nil }

func killAll(s *strike) (string, error) { return s.kill(s.Servers...), nil }

func (s *strike) kill(victims ...*cluster.Server) string {
	s.Kill(victims...)
	return s.describe(victims...)
}

func pause(s *strike) (string, error) { return s.each(s.minority(), (*cluster.Server).Pause) }

func terminate(s *strike) (string, error) {
	return s.each(s.minority(), (*cluster.Server).Terminate)
}

func (s *strike) each(victims []*cluster.Server, act func(*cluster.Server) error) (string, error) {
	var errs []error
	for _, victim := range victims {
		errs = append(errs, act(victim))
	}
	return s.describe(victims...), errors.Join(errs...)
}
