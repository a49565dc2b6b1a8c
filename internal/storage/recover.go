package storage

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A State is what Recover rebuilds.
type State interface {
	// Reset makes it the empty tree at zxid 0.
	Reset()
	// Load replaces it by a snapshot's sessions, ACLs and nodes. It is called
	// again with an older snapshot if this one proves damaged.
	Load(d *jute.Decoder, zxid protocol.Zxid) error
	// FuzzyUntil follows the Load of a good snapshot that has a digest: the
	// state has that digest once the log is replayed up to zxid.
	FuzzyUntil(zxid protocol.Zxid, digest uint64) error
	// Replay applies a transaction, whose bytes are valid only during the call.
	Replay(zxid protocol.Zxid, txn []byte) error
}

// A Prefetcher is a State that replays faster if it is shown what comes next.
type Prefetcher interface {
	// Prefetch takes transactions that are unchecked, and valid only during the call.
	Prefetch(txns [][]byte)
}

// Recovered describes the history that Recover found.
type Recovered struct {
	Last        protocol.Zxid
	Snapshot    protocol.Zxid
	HasSnapshot bool // if not, the caller must write one before it appends
}

// Recover loads the newest usable snapshot into state, replays the log above
// it and makes that history durable. It repairs what a crash can leave. For
// anything else it returns a DamageError, and changes no file.
func (s *Store) Recover(state State) (Recovered, error) {
	defer s.exclude()()
	if err := s.flush(); err != nil {
		return Recovered{}, err
	}
	logs, snapshots, err := s.listFiles()
	if err != nil {
		return Recovered{}, err
	}
	r := recovery{store: s, state: state}
	if err := r.loadSnapshot(snapshots); err != nil {
		return Recovered{}, err
	}
	w := &walk{last: r.Snapshot, until: math.MaxInt64, visit: r.replay}
	w.prefetcher, _ = state.(Prefetcher)
	r.pass(r.Snapshot)
	if err := w.run(s.fs, logs); err != nil {
		return Recovered{}, errors.Join(r.damageErrors(), err)
	}
	if len(r.uncovered) > 0 {
		return Recovered{}, fmt.Errorf("the older files do not reach transaction %v: %w", r.uncovered[0], r.damageErrors())
	}
	if err := s.checkReach(logs, w.last); err != nil {
		return Recovered{}, err
	}
	r.Last = w.last
	snapshots = snapshots[:len(snapshots)-len(r.damaged)]
	return r.Recovered, s.rewrite(w.last, func() error {
		if err := r.settleSnapshots(snapshots); err != nil {
			return err
		}
		return s.adopt(w, logs, snapshots)
	})
}

type recovery struct {
	Recovered
	store     *Store
	state     State
	inherited bool // Apache wrote the loaded snapshot
	damaged   []damagedSnapshot
	// uncovered holds the zxids of the damaged snapshots that replay has yet to
	// meet. Passing one is not enough: a snapshot that came from a leader,
	// perhaps named by an epoch's start, holds transactions that no log here has.
	uncovered []protocol.Zxid
}

type damagedSnapshot struct {
	file
	err error
}

func (r *recovery) loadSnapshot(snapshots []*snapshotFile) error {
	for _, snapshot := range slices.Backward(snapshots) {
		err := r.load(snapshot)
		if err == nil {
			r.Snapshot, r.HasSnapshot = snapshot.zxid, true
			return nil
		}
		if _, damaged := errors.AsType[*DamageError](err); !damaged {
			return err
		}
		r.damaged = append(r.damaged, damagedSnapshot{snapshot.file, err})
		r.uncovered = append(r.uncovered, snapshot.zxid)
	}
	r.state.Reset()
	return nil
}

func (r *recovery) load(snapshot *snapshotFile) error {
	stream, err := r.store.openSnapshotStream(snapshot)
	if err != nil {
		return snapshotError(snapshot, 0, err)
	}
	defer stream.file.Close()
	d := jute.NewStreamDecoder(stream, stream.limit)
	if err := r.state.Load(d, snapshot.zxid); err != nil {
		return snapshotError(snapshot, fileHeaderSize+d.Offset(), err)
	}
	d.Tee(nil)
	zxid, digest, err := stream.readTrailer(d)
	if err == nil && zxid != 0 {
		err = r.state.FuzzyUntil(zxid, digest)
	}
	if err != nil {
		return snapshotError(snapshot, fileHeaderSize+d.Offset(), err)
	}
	snapshot.plainSize, r.inherited = fileHeaderSize+d.Offset(), !stream.own
	return nil
}

// snapshotError blames a snapshot's content for err, unless the file system failed.
func snapshotError(snapshot *snapshotFile, offset int64, err error) error {
	if _, failed := errors.AsType[*os.PathError](err); failed || err == nil {
		return err
	}
	return damage(snapshot.path, offset, "the snapshot is damaged: %v", err)
}

func (r *recovery) replay(zxid protocol.Zxid, txn []byte) error {
	if !r.HasSnapshot && !r.store.opts.TrustEmpty {
		return damage(r.store.snapDir, 0, "there are logs, but no snapshot for them to stand on "+
			"(set snapshot.trust.empty=true if they are known to start from an empty tree)")
	}
	r.pass(zxid)
	return r.state.Replay(zxid, txn)
}

func (r *recovery) pass(zxid protocol.Zxid) {
	for n := len(r.uncovered); n > 0 && r.uncovered[n-1] == zxid; n-- {
		r.uncovered = r.uncovered[:n-1]
	}
}

func (r *recovery) damageErrors() (err error) {
	for _, snapshot := range r.damaged {
		err = errors.Join(err, snapshot.err)
	}
	return err
}

// settleSnapshots syncs the loaded snapshot, which Apache may not have, and
// moves the damaged ones to where nothing counts, replaces or purges them.
func (r *recovery) settleSnapshots(good []*snapshotFile) error {
	s := r.store
	if r.inherited {
		if err := s.editSynced(good[len(good)-1].path, nil); err != nil {
			return err
		}
	}
	for _, snapshot := range r.damaged {
		kept := snapshot.withPrefix(damagedPrefix)
		if err := vfs.RenameDurably(s.fs, snapshot.path, kept); err != nil {
			return err
		}
		s.opts.Log.Warn().Str("file", snapshot.path).Str("keptAs", kept).
			Msg("a snapshot is unfinished or damaged; older files cover all of it")
	}
	return nil
}
