package zktest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/node/fixture"
)

// patience bounds every wait. It is long because test machines stall.
const patience = 30 * time.Second

// An Ensemble is a group of servers that replicate one tree.
type Ensemble struct {
	controls
	settings   fixture.Settings
	standalone bool
	firstPort  uint16 // server 1's client port, or 0 for free ones
	log        zerolog.Logger
	network    *network
	// handshakes holds the last one of each session that a client has opened, by id.
	handshakes sync.Map
	// expiring holds, for each session that is being expired, a channel that is closed afterwards.
	expiring sync.Map

	mu      sync.Mutex
	servers []*Server
	closed  bool
}

func newEnsemble(options []Option) *Ensemble {
	e := &Ensemble{log: zerolog.Nop(), network: newNetwork()}
	e.controls = controls{ensemble: e}
	for _, option := range options {
		option(&e.settings)
	}
	if w := e.settings.Log; w != nil {
		text := zerolog.ConsoleWriter{Out: zerolog.SyncWriter(w), NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}
		e.log = zerolog.New(text).Level(zerolog.InfoLevel)
	}
	return e
}

// Servers returns every server, stopped ones too, in order of ID from 1.
func (e *Ensemble) Servers() []*Server {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.servers)
}

// Addrs returns the client address of every server.
func (e *Ensemble) Addrs() (addrs []string) {
	for _, s := range e.Servers() {
		addrs = append(addrs, s.Addr)
	}
	return addrs
}

// Leader waits until exactly one server leads a quorum that it can still reach,
// and returns it.
func (e *Ensemble) Leader() (leader *Server, err error) {
	err = e.await("a leader", func() bool {
		leaders := slices.DeleteFunc(e.Servers(), func(s *Server) bool { return !s.leads() })
		if len(leaders) == 1 {
			leader = leaders[0]
		}
		return leader != nil
	})
	return leader, err
}

// KillLeader waits for a leader, kills it and returns it.
func (e *Ensemble) KillLeader() (*Server, error) {
	leader, err := e.Leader()
	if err != nil {
		return nil, err
	}
	return leader, leader.Kill()
}

// Partition cuts the given servers off from all others, until Heal. They still
// reach one another, and clients reach them. The links across the cut are
// closed, so both sides notice at once.
func (e *Ensemble) Partition(servers ...*Server) error {
	if len(servers) == 0 {
		return errors.New("zktest: a partition needs at least one server")
	}
	var hosts []*host
	for _, s := range servers {
		if !slices.Contains(e.Servers(), s) {
			return errors.New("zktest: cannot partition a server that is not in this ensemble")
		}
		hosts = append(hosts, s.host)
	}
	e.network.partition(hosts)
	return nil
}

// Heal ends every partition.
func (e *Ensemble) Heal() { e.network.heal() }

// AddServer starts one more server, which follows the leader but is no member.
// A reconfig request with its [Server.Spec] makes it a voter.
func (e *Ensemble) AddServer() (*Server, error) { return e.add(false) }

// AddObserver is AddServer for a server whose Spec makes it an observer.
func (e *Ensemble) AddObserver() (*Server, error) { return e.add(true) }

func (e *Ensemble) add(observer bool) (*Server, error) {
	leader, err := e.Leader()
	if err != nil {
		return nil, err
	}
	members := leader.status().Members
	if members == nil {
		return nil, leader.errorf("stopped while a server was being added")
	}
	s, err := e.newServer(observer)
	if err != nil {
		return nil, err
	}
	lines := slices.DeleteFunc(strings.Split(string(members.Text()), "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "server.")
	})
	if err := s.firstStart(append(lines, s.Spec())); err != nil {
		return nil, err
	}
	return s, s.WaitReady()
}

// Close stops every server and frees its ports. It returns the failure of any
// server that stopped by itself.
func (e *Ensemble) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	var errs []error
	for _, s := range e.Servers() {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}

// modes describes the servers for an error.
func modes(servers []*Server) string {
	var parts []string
	for _, s := range servers {
		parts = append(parts, fmt.Sprintf("server %d is %s", s.ID, s.Mode()))
	}
	return strings.Join(parts, ", ")
}
