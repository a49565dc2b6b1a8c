package datadir

import (
	"fmt"
	"io"
	"math"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// End is the stopping point that leaves nothing out.
const End protocol.Zxid = math.MaxInt64

// A State is a tree rebuilt from files. Close its Tree after use.
type State struct {
	Tree *datatree.Tree
	// Epoch is the highest that the source has seen, even beyond the tree.
	Epoch int64

	snapshot protocol.Zxid
	replayed int64
	// checked is the last zxid whose digest was compared, and diverged the first
	// of the mismatches that run up to it. Either is 0 for none.
	checked, diverged protocol.Zxid
}

// DigestError reports a tree that is not the one that its writer had.
func (s *State) DigestError() error {
	if s.diverged == 0 {
		return nil
	}
	return damaged("the tree does not match its recorded digest from transaction %v on", s.diverged)
}

// A replayer is a State as storage's target.
type replayer struct {
	State
	options     datatree.Options
	until       protocol.Zxid
	exactAt     protocol.Zxid // Apache's snapshots hold parts of the transactions up to here
	exactDigest uint64
}

func (r *replayer) Reset() {
	if r.Tree != nil {
		r.Tree.Close()
	}
	r.State, r.exactAt = State{Tree: datatree.New(r.options)}, 0
}

func (r *replayer) Load(d *jute.Decoder, zxid protocol.Zxid) error {
	r.Reset()
	tree, err := datatree.Load(d, zxid, r.options)
	if err == nil {
		r.Tree.Close()
		r.Tree = tree
	}
	return err
}

func (r *replayer) FuzzyUntil(zxid protocol.Zxid, digest uint64) error {
	if zxid > r.until {
		return fmt.Errorf("it holds changes up to %v, which is past the point to stop at", zxid)
	}
	if r.exactAt, r.exactDigest = zxid, digest; zxid == r.Tree.Zxid() {
		r.compared(zxid, digest != r.Tree.Digest())
	}
	return nil
}

func (r *replayer) Replay(zxid protocol.Zxid, txn []byte) error {
	applied, err := r.Tree.Apply(txn, nil)
	switch r.replayed++; {
	case err != nil:
		return damageError{err}
	case zxid == r.exactAt:
		r.compared(zxid, r.exactDigest != r.Tree.Digest())
	case zxid > r.exactAt && applied.HasDigest:
		r.compared(zxid, applied.Diverged)
	}
	return nil
}

func (r *replayer) compared(zxid protocol.Zxid, differs bool) {
	if r.checked = zxid; !differs {
		r.diverged = 0
	} else if r.diverged == 0 {
		r.diverged = zxid
	}
}

// Load rebuilds the tree as it was just after the transaction until, or at End.
func (s *Source) Load(until protocol.Zxid) (*State, error) {
	// With TTLs off, no owner of an ephemeral znode is taken for a TTL, and real
	// TTLs are kept as they are.
	return s.load(until, datatree.Options{})
}

func (s *Source) load(until protocol.Zxid, options datatree.Options) (*State, error) {
	r := &replayer{options: options, until: until}
	r.Reset()
	found, err := s.replay("loading", r, until)
	switch {
	case err != nil:
	case until != End && found.Last != until:
		err = fmt.Errorf("there is no transaction %v; the nearest before it is %v", until, found.Last)
	case found.Last < r.exactAt:
		err = damaged("the snapshot needs the log up to %v, but that ends at %v", r.exactAt, found.Last)
	}
	if err != nil {
		r.Tree.Close()
		return nil, err
	}
	r.snapshot, r.Epoch = found.Snapshot, max(s.epoch(), found.Last.Epoch())
	return &r.State, nil
}

func (s *Source) newestSnapshot(until protocol.Zxid) (newest protocol.Zxid) {
	for _, f := range s.Files {
		if !f.IsLog && f.Zxid <= until {
			newest = f.Zxid
		}
	}
	return newest
}

func (s *Source) replay(phase string, state storage.State, until protocol.Zxid) (storage.Recovered, error) {
	s.bar.Bytes(phase, totalSize(s.Needed(s.newestSnapshot(until))))
	found, err := s.Replay(state, until)
	if err == nil && until == End && s.manifest != nil && found.Last < s.manifest.Zxid {
		err = damaged("the backup ends at %v, but was made up to %v", found.Last, s.manifest.Zxid)
	}
	return found, explain(err)
}

// epoch does without a damaged epoch file: the margin of a restore covers it.
func (s *Source) epoch() int64 {
	epoch, _ := s.Epoch()
	if s.manifest != nil {
		epoch = max(epoch, s.manifest.Epoch)
	}
	return epoch
}

// LoadSnapshot builds a state from the bytes of one uncompressed snapshot, such
// as an admin server streams.
func LoadSnapshot(in io.Reader, options datatree.Options) (*State, error) {
	r := &replayer{options: options, until: End}
	r.Reset()
	if err := storage.ReadSnapshot(in, r); err != nil {
		r.Tree.Close()
		return nil, damaged("the snapshot is damaged: %w", err)
	}
	// With no log to repair it, a snapshot that Apache took under writes cannot
	// match its digest, so that is not compared.
	r.Tree.AdvanceTo(max(r.exactAt, r.Tree.NewestChange()))
	r.Epoch = r.Tree.Zxid().Epoch()
	return &r.State, nil
}
