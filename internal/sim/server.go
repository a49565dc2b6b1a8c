package sim

import (
	"errors"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/quorum/membership"
)

var errCrash = errors.New("the machine crashed")

// A server is a machine, which outlives its processes.
type server struct {
	*world
	id            int64
	disk          *vfs.Mem
	members, next *membership.Config // its config files
	// crashIn counts the disk operations until a planned crash, if positive.
	crashIn int
	// hungUntil delays the syncs of the log, while all else goes on.
	hungUntil time.Duration
	// dark is set after a power loss: nothing answers, not even with a refusal.
	dark bool
	*process
}

// A process is one life of a server.
type process struct {
	store *storage.Store
	state *replica.State
	hub   *session.Hub
	core  *replica.Core
	// ledEpoch is one more than the last epoch that this process led.
	ledEpoch int64

	crashing     bool
	syncing      bool
	stalled      bool
	undispatched bool
	backlog      []func()
	links        []*link
}

func (s *server) start() {
	if s.process != nil {
		return
	}
	if s.dark {
		s.dark = false
		s.network.resetLinksOf(s)
	}
	p := &process{state: &replica.State{}}
	s.process = p
	s.disk.SetHook(s.beforeDiskOperation)
	cfg := s.shape.config
	cfg.ServerID, cfg.Members, cfg.NextMembers = s.id, s.members, s.next
	log := s.logger()
	p.hub = session.NewHub(session.Options{Config: &cfg, State: p.state, Clock: s.world, Log: log})
	var err error
	if p.store, err = storage.Open(node.StorageOptions(&cfg, s.disk, log)); err == nil {
		p.core, err = replica.NewCore(replica.Options{
			Config: &cfg, MembersFile: s, Store: p.store, State: p.state, Clients: p.hub,
			Clock: s.world, Random: s.world, Limits: s.shape.limits, Log: log,
			Enter: func(event func()) { s.later(s.about(s.shape.latency), func() { s.step(event) }) },
		}, s)
	}
	if s.survive(err) {
		s.step(p.core.Node().Start)
		s.wake()
		s.network.repeatVotesTo(s)
	}
}

// logger counts the kinds of sync, and takes any error for a broken promise.
func (s *server) logger() zerolog.Logger {
	log := s.log.With().Int64("s", s.id).Logger()
	if log.GetLevel() == zerolog.Disabled {
		log = zerolog.New(discard{}).Level(zerolog.InfoLevel)
	}
	return log.Hook(zerolog.HookFunc(func(_ *zerolog.Event, level zerolog.Level, message string) {
		if strings.HasPrefix(message, "syncing by") || message == "membership changed" || message == "session expired" {
			s.report[message]++
		}
		s.require(level < zerolog.ErrorLevel || s.crashing, "server %d logged: %s", s.id, message)
	}))
}

// discard is not io.Discard, for which zerolog would skip the hooks too.
type discard struct{}

func (discard) Write(b []byte) (int, error) { return len(b), nil }

func (s *server) beforeDiskOperation(op, path string) error {
	if (op == "write" || op == "rename") && strings.HasSuffix(path, "currentEpoch") {
		s.require(s.store.Unsynced() == 0, "server %d stores its epoch before its history", s.id)
	}
	if s.crashIn > 0 {
		s.crashIn--
		s.crashing = s.crashing || s.crashIn == 0
	}
	if s.crashing {
		return errCrash
	}
	return nil
}

// SaveMembers and SaveNextMembers stand for the config files.
func (s *server) SaveMembers(members *membership.Config) error {
	err := s.beforeDiskOperation("", "")
	if err == nil {
		s.members, s.next = members, nil
	}
	return err
}

func (s *server) SaveNextMembers(members *membership.Config) error {
	err := s.beforeDiskOperation("", "")
	if err == nil {
		s.next = members
	}
	return err
}

// survive reports whether the process goes on. Only a planned crash may end it.
func (s *server) survive(err error) bool {
	if s.crashing {
		s.report["crash inside a disk operation"]++
		s.crashAndRestart(s.chance(0.7))
		return false
	}
	s.require(err == nil, "server %d failed: %v", s.id, err)
	return true
}

// later runs work in this process, unless it has died. A stall delays it.
func (s *server) later(delay time.Duration, work func()) {
	p := s.process
	s.after(delay, func() { s.run(p, work) })
}

func (s *server) run(p *process, work func()) {
	switch {
	case p == nil || p != s.process:
	case p.stalled:
		p.backlog = append(p.backlog, work)
	default:
		work()
	}
}

// step does what the real driver does around a core's step.
func (s *server) step(event func()) {
	p := s.process
	if p == nil || !s.survive(p.core.Step(event)) {
		return
	}
	s.require(!p.undispatched, "server %d ended a step with packets that it had not dispatched", s.id)
	if !p.syncing && p.store.Unsynced() > 0 {
		p.syncing = true
		s.later(max(s.about(s.shape.syncing), s.hungUntil-s.now), func() {
			p.syncing = false
			if _, err := p.store.Sync(); s.survive(err) {
				s.step(func() {})
			}
		})
	}
	if job := p.core.TakeSnapshotJob(); job != nil {
		s.writeSnapshot(job)
	}
	s.checkServer()
}

func (s *server) writeSnapshot(job *replica.SnapshotJob) {
	s.later(s.about(10*time.Millisecond), func() {
		if done, err := job.Advance(); done {
			s.report["snapshot"]++
			s.step(func() { s.core.SnapshotEnded(job, err) })
		} else {
			s.writeSnapshot(job)
		}
	})
}

func (s *server) wake() {
	if s.process != nil {
		s.later(max(s.core.WakeEvery(), tick/2), func() {
			s.step(s.core.Wake)
			s.wake()
		})
	}
}

func (s *server) crash(powerLoss bool) {
	p := s.process
	if p == nil {
		return
	}
	s.log.Info().Int64("s", s.id).Bool("power", powerLoss).Msg("CRASH")
	s.process, s.crashIn, s.dark = nil, 0, powerLoss && s.chance(0.5)
	s.disk.SetHook(nil)
	if powerLoss {
		s.disk.PowerLoss(s.rand)
	} else {
		s.disk.Kill()
	}
	if p.core != nil {
		p.core.Close()
	}
	for _, l := range p.links {
		l.die()
	}
}

func (s *server) crashAndRestart(powerLoss bool) {
	s.crash(powerLoss)
	s.after(s.about(pick(s.world, time.Millisecond, tick, 5*tick)), s.start)
}

func (s *server) serving() bool {
	return s.process != nil && s.core != nil && s.core.Mode() >= replica.Standalone
}
