package replica

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

// A Clock tells the time.
type Clock interface {
	// Elapsed is monotonic, and drives every timeout.
	Elapsed() time.Duration
	// UnixMilli may jump. It only stamps transactions and ages znodes.
	UnixMilli() int64
}

// MembersFile durably records the membership. A [config.Config] is one.
type MembersFile interface {
	SaveMembers(*membership.Config) error
	SaveNextMembers(*membership.Config) error
}

// Options are what a core is built from.
type Options struct {
	Config      *config.Config
	MembersFile MembersFile
	Store       *storage.Store
	State       *State
	Clients     Clients
	Clock       Clock
	Random      io.Reader
	// Enter runs a Step for work that the core began outside one.
	Enter  func(event func())
	Limits quorum.Limits
	Log    zerolog.Logger
}

// A Core is one server's logic. It is for one goroutine at a time, and every
// event reaches it inside [Core.Step].
type Core struct {
	Options
	node    *quorum.Node
	failure error
	mode    Mode
	downAt  time.Duration

	// heldFor counts the operations applied since the state was locked.
	heldFor      int
	locked       bool
	changed      bool
	applying     protocol.Zxid
	prefetchedTo protocol.Zxid // in this step
	paths        [][]byte      // to prefetch
	digests      digestCheck
	incoming     *datatree.Tree // came with the Snap packet being handled

	inFlight inFlight
	space    txnSpace // of the current role
	lead     *leader  // while leading
	relayed  []byte   // the touches of this server's observers, for its leader
	scratch  []byte
	keys     keyring
	snapshot *SnapshotJob
	activity Activity
}

// halt carries a failure of the disk out of the event that met it.
type halt struct{ error }

// must ends the current step for good if err is set. Nothing may follow a lost
// write, least of all its acknowledgement.
func must(err error) {
	if err != nil {
		panic(halt{err})
	}
}

// NewCore recovers the stored state. The network's links must be [StreamLink]s.
func NewCore(options Options, network quorum.Network) (_ *Core, err error) {
	c := &Core{Options: options, downAt: options.Clock.Elapsed()}
	defer func() {
		if err = c.caught(recover()); err != nil {
			c.Close()
		}
	}()
	cfg := c.Config
	disk := quorum.Recovered{Last: c.reload(), Members: cfg.Members, NextMembers: cfg.NextMembers}
	if cfg.Members != nil {
		disk.AcceptedEpoch, disk.CurrentEpoch, err = c.Store.Epochs()
		must(err)
	}
	var seed [4]byte
	_, err = io.ReadFull(c.Random, seed[:])
	must(err)
	c.inFlight.start(cfg.ServerID, binary.BigEndian.Uint32(seed[:]))
	c.loadKeys()
	c.node = quorum.New(quorum.Options{
		ID: cfg.ServerID, Standalone: cfg.Members == nil, Reconfig: cfg.ReconfigEnabled,
		Tick: cfg.Tick, InitLimit: cfg.InitLimit, SyncLimit: cfg.SyncLimit,
		ObserverMasterPort: cfg.ObserverMasterPort, Limits: c.Limits, Log: c.Log,
	}, quorum.Host{Network: network, Store: store{c}, Service: service{c}, Now: c.Clock.Elapsed}, disk)
	return c, nil
}

// Node returns the Zab node, which takes the network's events inside Step.
func (c *Core) Node() *quorum.Node { return c.node }

// Mode returns how the server serves clients.
func (c *Core) Mode() Mode { return c.mode }

// Step runs event and then everything that it made possible. Afterwards the
// caller syncs the store if it has unsynced bytes, and steps again. Once a step
// has failed, so do all later ones.
func (c *Core) Step(event func()) (err error) {
	if c.failure != nil {
		return c.failure
	}
	defer func() { err = c.caught(recover()) }()
	event()
	c.node.Durable(c.Store.Durable())
	c.node.Settle()
	c.releaseHeld()
	c.unlockState()
	c.prefetchedTo = 0
	c.resyncIfDiverged()
	c.considerSnapshot()
	c.considerReadOnly()
	return nil
}

// Fail stops the core, as a failure of its own would.
func (c *Core) Fail(err error) { _ = c.Step(func() { must(err) }) }

func (c *Core) caught(recovered any) error {
	if recovered == nil {
		return nil
	}
	stop, ok := recovered.(halt)
	if !ok {
		panic(recovered)
	}
	c.failure = stop.error
	c.setMode(Down)
	return c.failure
}

// Wake runs the timers. Call it at least every WakeEvery.
func (c *Core) Wake() {
	c.node.Wake()
	if c.lead != nil {
		c.expireSessions()
		c.sweepContainers()
	} else if c.inFlight.stalled(c.Clock.Elapsed(), c.Config.Tick*time.Duration(c.Config.InitLimit+c.Config.SyncLimit)) {
		c.node.Rejoin("the leader left a request unanswered", false)
	}
}

// WakeEvery returns how soon the next Wake is due. That also bounds how long the
// runtime may go without preempting: see package rawsock.
func (c *Core) WakeEvery() time.Duration {
	const electing, serving = 5 * time.Millisecond, 100 * time.Millisecond
	if c.mode < Standalone {
		return electing
	}
	return max(min(serving, c.Config.Tick/4, c.Config.ContainerCheckInterval), time.Millisecond)
}

// Close frees the tree. No client may be reading it.
func (c *Core) Close() {
	c.setMode(Down)
	c.replaceTree(nil)
}

// lockState is lazy, so that one hold serves a run of transactions.
func (c *Core) lockState() {
	if !c.locked {
		c.State.Lock()
		c.locked, c.heldFor = true, 0
	}
}

func (c *Core) unlockState() {
	if c.locked {
		c.locked = false
		c.State.Unlock()
	}
	if c.changed {
		c.changed = false
		c.Clients.Flush()
	}
}

func (c *Core) setMode(mode Mode) {
	c.unlockState()
	if mode == c.mode {
		return
	}
	if mode != Down {
		c.setMode(Down)
		c.lockState()
		c.State.EpochStart = protocol.EpochStart(c.node.Epoch())
		if members := c.node.Members(); members != nil {
			c.State.Tree.SetConfig(members.Text(), members.Version(), c.Clock.UnixMilli())
		}
		c.unlockState()
	} else if c.mode != ReadOnly {
		c.downAt = c.Clock.Elapsed()
	}
	c.noteMode(mode)
	c.mode = mode
	c.Clients.SetMode(mode)
}

// considerReadOnly serves what this server last knew, once an election has
// failed for a while.
func (c *Core) considerReadOnly() {
	const leastWait = 2 * time.Second
	if !c.Config.ReadOnlyMode || c.mode > ReadOnly {
		return
	}
	if c.node.Searching() && c.Clock.Elapsed()-c.downAt >= max(leastWait, c.Config.Tick) {
		c.setMode(ReadOnly)
	} else {
		c.setMode(Down)
	}
}
