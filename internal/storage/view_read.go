package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gozk/gozk/internal/storage/adler"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Replay is [Store.Recover] with no repairs, leaving out all that is above until.
func (v *View) Replay(state State, until protocol.Zxid) (Recovered, error) {
	logs, snapshots := v.catalog()
	usable, _ := splitSnapshots(snapshots, until)
	r := recovery{store: v.store, state: state}
	if err := r.loadSnapshot(usable); err != nil {
		return Recovered{}, err
	}
	if !r.HasSnapshot && !v.store.opts.TrustEmpty {
		if len(usable) < len(snapshots) && len(usable) == 0 {
			return Recovered{}, fmt.Errorf("%w: the oldest snapshot is at %v", ErrNoHistory, snapshots[0].zxid)
		}
		return Recovered{}, cmp.Or(r.damageErrors(), damage(v.store.snapDir, 0, "there is no snapshot"))
	}
	w := &walk{last: r.Snapshot, until: until, visit: r.replay}
	r.pass(r.Snapshot)
	if err := v.walk(w, logs); err != nil {
		return Recovered{}, err
	}
	if len(r.uncovered) > 0 {
		return Recovered{}, r.damageErrors()
	}
	r.Last = w.last
	return r.Recovered, nil
}

// Check verifies one file's checksums, and returns how many of its bytes are
// in use. It passes a log's transactions to visit, unless that is nil.
func (v *View) Check(f ViewFile, visit func(zxid protocol.Zxid, txn []byte) error) (used int64, err error) {
	if !f.IsLog {
		snapshot := f.asSnapshot()
		return f.Content.Size(), snapshotError(snapshot, 0, v.store.verifySnapshot(snapshot))
	}
	if visit == nil {
		visit = func(protocol.Zxid, []byte) error { return nil }
	}
	log := &logFile{file: file{f.Path, f.Zxid}}
	err = v.walk(&walk{until: math.MaxInt64, visit: visit, gapOK: true}, []*logFile{log})
	return log.end, err
}

// walk ends where it overtakes a running server. A record that was being
// written when it was read looks damaged a moment later, for being whole.
func (v *View) walk(w *walk, logs []*logFile) error {
	err := w.run(v.held, logs)
	damaged, ok := errors.AsType[*DamageError](err)
	if !ok {
		return err
	}
	newest := logs[len(logs)-1]
	if damaged.Path == newest.path && damaged.Offset == max(newest.end, fileHeaderSize) {
		f, _ := v.held.Open(newest.path)
		again := logScanner{file: f, offset: damaged.Offset, limit: v.held[newest.path].Size()}
		if _, problem := again.next(); problem == nil {
			return nil
		}
	}
	return err
}

// ReadSnapshot loads the bytes of an uncompressed snapshot file into state, at
// zxid 0, and verifies them. State's FuzzyUntil hears the zxid, if there is a digest.
func ReadSnapshot(r io.Reader, state State) error {
	stream := &snapshotStream{sum: adler.Empty}
	stream.Reader = io.TeeReader(r, &stream.sum)
	d := jute.NewStreamDecoder(stream, minValueLimit)
	if valid, _ := decodeFileHeader(d.Take(fileHeaderSize), snapshotMagic); !valid {
		return errors.New("it does not start with a snapshot's header")
	}
	if err := state.Load(d, 0); err != nil {
		return err
	}
	zxid, digest, err := stream.readTrailer(d)
	if err != nil || zxid == 0 {
		return err
	}
	return state.FuzzyUntil(zxid, digest)
}
