package nemesis

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
	"github.com/gozk/gozk/compat-tests/faults/rigged"
)

// wipe first lets the others catch up, since a write may be on only one of
// their disks and the victim's.
func wipe(s *strike) (string, error) {
	victim := s.victims()[0]
	s.Kill(victim)
	detail := s.describe(victim)
	if _, err := s.Settle(s.ctx); err != nil {
		return detail, err
	}
	return detail, victim.Wipe()
}

func tearLogs(s *strike) (string, error) {
	victims := s.some(cluster.Gozk, cluster.Rigged)
	s.kill(victims...)
	var torn []*cluster.Server
	for _, victim := range victims {
		done, err := tearNewestLog(filepath.Join(victim.DataDir(), "version-2"), s.random)
		if err != nil {
			return "", err
		}
		if done {
			torn = append(torn, victim)
		}
	}
	return s.describe(torn...), nil
}

func slowDisks(s *strike) (string, error) {
	limit := shuffle(s.random, []time.Duration{50 * time.Millisecond, 300 * time.Millisecond, 2 * time.Second})[0]
	return s.rig(s.some(cluster.Rigged), func(c *rigged.Controls) { c.SyncDelay = between(s.random, limit/5, limit) })
}

// fillDisks at times also restarts a server while its disk is full.
func fillDisks(s *strike) (string, error) {
	victims := s.some(cluster.Rigged)
	detail, err := s.rig(victims, func(c *rigged.Controls) { c.DiskFull = true })
	time.Sleep(300 * time.Millisecond)
	for _, victim := range victims {
		if s.random.IntN(2) == 0 && !victim.Running() {
			err = errors.Join(err, s.CheckAlive(), victim.Start())
		}
	}
	return detail, err
}

func jumpClocks(s *strike) (string, error) {
	limit := shuffle(s.random, []time.Duration{time.Minute, 24 * time.Hour, 10 * 365 * 24 * time.Hour})[0]
	return s.rig(s.some(cluster.Rigged), func(c *rigged.Controls) { c.ClockOffset = between(s.random, -limit, limit) })
}

func (s *strike) rig(victims []*cluster.Server, change func(*rigged.Controls)) (string, error) {
	return s.each(victims, func(victim *cluster.Server) error { return victim.Rig(change) })
}
