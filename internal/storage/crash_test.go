package storage

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

var errCrash = errors.New("crashed")

// A crashRun drives a store beside a model of what a crash may leave.
type crashRun struct {
	disk  *vfs.Mem
	opts  Options
	store *Store
	rand  *rand.Rand

	history   []point // every state since the last install
	acked     int     // index of the oldest one that a restart may find
	installed *point  // the other state that it may find
	epoch     int64
	accepted  [2]int64 // acknowledged and attempted
}

func newCrashRun(seed uint64, opts Options) *crashRun {
	disk := vfs.NewMem()
	opts.FS, opts.DataDir, opts.RetainCount = disk, "data", 2
	return &crashRun{disk: disk, opts: opts, rand: rand.New(rand.NewPCG(seed, 1)), history: []point{{}}}
}

func (c *crashRun) last() point { return c.history[len(c.history)-1] }

// failFrom fails the nth disk operation from now, and all later ones.
func (c *crashRun) failFrom(n int) {
	c.disk.SetHook(func(string, string) error {
		if n--; n < 0 {
			return errCrash
		}
		return nil
	})
}

func (c *crashRun) start() (err error) {
	if c.store, err = Open(c.opts); err != nil {
		return err
	}
	var state hashState
	got, err := c.store.Recover(&state)
	if err != nil {
		return err
	}
	if c.installed != nil && state.point == *c.installed && !slices.Contains(c.history[c.acked:], state.point) {
		c.history, c.acked = []point{state.point}, 0
	}
	i := slices.Index(c.history, state.point)
	if i < c.acked || got.Last != state.zxid {
		return fmt.Errorf("recovered %+v with state %v, want one of %v", got, state.point, c.history[c.acked:])
	}
	c.history, c.acked, c.installed = c.history[:i+1], i, nil
	accepted, _, err := c.store.Epochs()
	if err != nil {
		return err
	}
	if accepted < c.accepted[0] || accepted > max(c.accepted[1], got.Last.Epoch()) {
		return fmt.Errorf("accepted epoch %d, want one of %v", accepted, c.accepted)
	}
	if !got.HasSnapshot {
		return c.snapshot()
	}
	return c.checkLog(got.Snapshot)
}

func (c *crashRun) checkLog(after protocol.Zxid) error {
	r, err := c.store.OpenLog(after)
	if err != nil {
		return err
	}
	defer r.Close()
	p := c.history[slices.IndexFunc(c.history, func(p point) bool { return p.zxid == r.Start() })]
	for {
		_, txn, err := r.Next()
		if errors.Is(err, io.EOF) && p == c.last() {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the log at %v, want it to end at %v: %w", p, c.last(), err)
		}
		p = p.after(txn)
	}
}

func (c *crashRun) queue(sizes ...int) {
	for _, size := range sizes {
		txn := makeTxn(max(c.last().zxid, protocol.EpochStart(c.epoch))+1, size)
		txn[0] = byte(c.rand.Uint32()) // A zxid that is used again holds something else.
		c.store.Append(zxidOf(txn), txn)
		c.history = append(c.history, c.last().after(txn))
	}
}

func (c *crashRun) write(sizes ...int) error {
	c.queue(sizes...)
	if _, err := c.store.Sync(); err != nil {
		return err
	}
	c.acked = len(c.history) - 1
	return nil
}

func (c *crashRun) snapshot() error {
	c.store.Roll()
	return writeSnapshot(c.store, c.last(), 1500, (*SnapshotWriter).Publish)
}

func (c *crashRun) newEpoch() error {
	c.epoch++
	c.accepted[1] = c.epoch
	if err := c.store.SetAcceptedEpoch(c.epoch); err != nil {
		return err
	}
	c.accepted[0] = c.epoch
	return c.store.SetCurrentEpoch(c.epoch)
}

func (c *crashRun) truncate(records int) error {
	i, acked := max(0, len(c.history)-1-records), c.acked
	c.acked = min(c.acked, i)
	err := c.store.Truncate(c.history[i].zxid)
	if errors.Is(err, ErrCannotTruncate) {
		c.acked = acked
		return nil
	} else if err == nil {
		c.history, c.acked = c.history[:i+1], i
	}
	return err
}

// foreign returns a state that is in no way like the history.
func (c *crashRun) foreign(zxid protocol.Zxid) point { return point{zxid, c.rand.Uint32()} }

func (c *crashRun) install(p point) error {
	c.installed = &p
	for c.acked > 0 && c.history[c.acked].zxid > p.zxid {
		c.acked--
	}
	err := writeSnapshot(c.store, p, 1500, (*SnapshotWriter).Install)
	if err == nil {
		c.history, c.acked, c.installed = []point{p}, 0, nil
	}
	return err
}

// script does everything that a store can do, until an error.
func (c *crashRun) script() error {
	write := func() error { return c.write(40, 700, 90) }
	snapshot := func() error { c.queue(60); return c.snapshot() }
	for _, step := range []func() error{
		c.start, write, write, snapshot, write, c.newEpoch, snapshot, write, snapshot, c.newEpoch, write, write,
		func() error { return c.truncate(2) }, write, snapshot, write,
		func() error { return c.truncate(5) }, write, snapshot, write, snapshot, write,
		func() error { return c.install(c.foreign(c.last().zxid - 9)) }, write, c.newEpoch,
		func() error { return c.install(c.foreign(protocol.EpochStart(c.epoch))) }, write,
		func() error { return c.install(c.foreign(epoch2 + 3)) }, write,
		func() error { return c.store.Close() },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c *crashRun) crash(powerLoss bool) {
	if powerLoss {
		c.disk.PowerLoss(c.rand)
	} else {
		c.disk.Kill()
	}
	c.disk.SetHook(nil)
}

// survives restarts twice: what the first start finds, even if it was not
// durable before, must outlast a power loss and take more records.
func (c *crashRun) survives() error {
	if err := c.start(); err != nil {
		return err
	}
	c.crash(true)
	if err := c.start(); err != nil {
		return err
	}
	if err := c.write(100); err != nil {
		return err
	}
	c.crash(true)
	return c.start()
}

func crashAtEveryStep(t *testing.T, opts Options, seeds uint64, script func(*crashRun) error) {
	for step, finished := 0, false; !finished; step++ {
		for seed := range seeds {
			c := newCrashRun(uint64(step)<<8|seed, opts)
			c.failFrom(step)
			err := script(c)
			if finished = err == nil; !finished && !errors.Is(err, errCrash) {
				t.Fatalf("step %d: %v", step, err)
			}
			c.crash(seed > 0)
			if err := c.survives(); err != nil {
				t.Fatalf("crash at step %d, seed %d: %v", step, seed, err)
			}
		}
	}
}

func TestCrashAtEveryStep(t *testing.T) {
	for name, opts := range map[string]Options{
		"one directory":   {},
		"two directories": {LogDir: "logs", Purge: PurgeNever, NoDigest: true},
	} {
		t.Run(name, func(t *testing.T) { crashAtEveryStep(t, opts, 3, (*crashRun).script) })
	}
}

func TestCrashInsideLargeWrites(t *testing.T) {
	crashAtEveryStep(t, Options{}, 2, func(c *crashRun) error {
		if err := c.start(); err != nil {
			return err
		}
		return c.write(100, maxUnsynced+3000, 100)
	})
}

func (c *crashRun) randomStep() error {
	switch n := c.rand.IntN(20); {
	case n < 8:
		return c.write(32+c.rand.IntN(100), 32+c.rand.IntN(1500))
	case n < 10:
		c.queue(32 + c.rand.IntN(1500))
		return nil
	case n < 14:
		return c.snapshot()
	case n < 16:
		return c.newEpoch()
	case n < 18:
		return c.truncate(c.rand.IntN(8))
	case n < 19: // Servers that share a zxid share the state at it.
		return c.install(c.history[c.rand.IntN(len(c.history))])
	}
	return c.install(c.foreign(c.last().zxid + 1 + protocol.Zxid(c.rand.IntN(4))))
}

// Crashes here follow each other, and also strike during recovery.
func TestRandomCrashes(t *testing.T) {
	for seed := range uint64(200) {
		c := newCrashRun(seed, Options{LogDir: []string{"", "logs"}[seed%2]})
		for life := range 12 {
			c.failFrom(c.rand.IntN(1 << c.rand.IntN(8)))
			err := c.start()
			for err == nil {
				err = c.randomStep()
			}
			if !errors.Is(err, errCrash) {
				t.Fatalf("seed %d, life %d: %v", seed, life, err)
			}
			c.crash(c.rand.IntN(3) > 0)
		}
		if err := c.survives(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestCrashModelCatchesMissingSyncs(t *testing.T) {
	for seed := range uint64(20) {
		c := newCrashRun(seed, Options{NoSync: true})
		check(t, errors.Join(c.start(), c.write(100), c.write(100)))
		c.crash(true)
		if c.start() != nil {
			return
		}
	}
	t.Fatal("a store that never syncs lost nothing")
}
