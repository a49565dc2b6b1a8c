package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

const (
	// EpochMargin allows for the elections that came after a backup. Clients have
	// seen their zxids, and will not talk to a server that is behind them.
	EpochMargin = 1000
	// MaxEpoch is the highest to restore into that leaves room for elections.
	MaxEpoch = math.MaxInt32 - EpochMargin
)

// A Restore says where and how to write a state.
type Restore struct {
	Target storage.Options
	// Members is the target's membership, or nil if it has none or it is not known.
	Members *membership.Config
	// Epoch is the new one. If 0, it is EpochMargin above the source's. It does
	// not depend on the target, so that all members get the same.
	Epoch   int64
	Replace bool // move aside what the target holds
	Bar     *progress.Bar
}

// Restored describes a restore.
type Restored struct {
	From, Zxid                   protocol.Zxid
	Znodes, Sessions, Ephemerals int      // the last two were dropped
	MovedAside                   []string // directories
}

// Check reports what stands in the way of the restore, and changes nothing.
// It returns the highest epoch that the target has seen.
func (r Restore) Check() (epoch int64, err error) {
	for _, dir := range r.dirs() {
		view, err := storage.OpenView(storage.Options{DataDir: dir})
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return 0, err
		}
		seen, _ := view.Epoch() // Damage is a reason to restore.
		view.Close()
		if epoch = max(epoch, seen); len(view.Files) > 0 && !r.Replace {
			return 0, existsError{filepath.Join(dir, storage.VersionDir)}
		}
	}
	return epoch, nil
}

type existsError struct{ dir string }

func (e existsError) Error() string { return e.dir + " already holds data; --force moves it aside" }
func (existsError) Unwrap() error   { return os.ErrExist }

func (r Restore) dirs() []string {
	return slices.Compact([]string{filepath.Clean(r.Target.DataDir), filepath.Clean(cmp.Or(r.Target.LogDir, r.Target.DataDir))})
}

// Run renews the state and makes it the target's whole history. The target's
// server must be stopped.
func (r Restore) Run(ctx context.Context, state *State) (*Restored, error) {
	seen, err := r.Check()
	if err != nil {
		return nil, err
	}
	epoch := cmp.Or(r.Epoch, state.Epoch+EpochMargin)
	if epoch > MaxEpoch {
		return nil, fmt.Errorf("epoch %d is above the highest that leaves room for elections, %d", epoch, MaxEpoch)
	}
	if seen = max(seen, state.Epoch); epoch <= seen {
		return nil, fmt.Errorf("cannot restore into epoch %d, as epoch %d has been used: give every server --epoch %d", epoch, seen, seen+EpochMargin)
	}
	tree := state.Tree
	result := &Restored{From: tree.Zxid(), Zxid: protocol.EpochStart(epoch), Sessions: tree.SessionCount(), Znodes: tree.NodeCount()}
	if err := Renew(tree, result.Zxid, r.Members); err != nil {
		return nil, err
	}
	result.Znodes, result.Ephemerals = tree.NodeCount(), result.Znodes-tree.NodeCount()

	lock, err := storage.Open(r.Target)
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("stop the server first: %w", err)
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	staging, err := os.MkdirTemp(r.Target.DataDir, "gozk.restoring-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	if err := r.stage(ctx, tree, staging); err != nil {
		return nil, err
	}
	if err := lock.Close(); err != nil { // Windows cannot move a directory with an open file.
		return nil, err
	}
	result.MovedAside, err = r.swapIn(staging)
	return result, err
}

// Renew moves a tree on to zxid, with no sessions and with members, which may be
// nil, in place of its earlier ones.
func Renew(tree *datatree.Tree, zxid protocol.Zxid, members *membership.Config) error {
	for session := range tree.Sessions() {
		closing := protocol.TxnHeader{Session: session, Zxid: zxid, Type: protocol.OpCloseSession}
		if _, err := tree.Apply(closing.Append(nil), nil); err != nil {
			return err
		}
	}
	// Curator moves to the addresses in the config znode, and neither a standalone
	// server nor an Apache leader rewrites it.
	if tree.SetConfig(nil, 0, 0); members != nil {
		tree.SetConfig(members.Text(), members.Version(), 0)
	}
	tree.AdvanceTo(zxid)
	return nil
}

func (r Restore) stage(ctx context.Context, tree *datatree.Tree, dir string) error {
	store, err := storage.Open(storage.Options{DataDir: dir, Compression: r.Target.Compression, NoDigest: r.Target.NoDigest})
	if err != nil {
		return err
	}
	defer store.Close()
	w, err := Draft(ctx, tree, store, r.Bar)
	if err != nil {
		return err
	}
	epoch := tree.Zxid().Epoch()
	return cmp.Or(w.Install(), store.SetAcceptedEpoch(epoch), store.SetCurrentEpoch(epoch), store.Close())
}

// Draft writes a tree as a snapshot, which the caller installs or aborts.
func Draft(ctx context.Context, tree *datatree.Tree, store *storage.Store, bar *progress.Bar) (*storage.SnapshotWriter, error) {
	scan := tree.StartSnapshot()
	defer scan.Close()
	w, err := store.CreateSnapshot(scan.Zxid, scan.Digest)
	if err != nil {
		return nil, err
	}
	const bytesPerStat = 76
	bar.Bytes("writing", tree.DataSize()+bytesPerStat*int64(tree.NodeCount()))
	var piece []byte
	for done := false; !done; bar.Add(len(piece)) {
		piece, done = scan.Next(piece[:0])
		if _, err := w.Write(piece); err != nil || ctx.Err() != nil {
			w.Abort()
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	return w, nil
}

// swapIn moves the old logs last: until then they are all below the new
// snapshot, whereas the old snapshots without them would pass for a history.
func (r Restore) swapIn(staging string) (movedAside []string, err error) {
	fs, suffix := vfs.OS(), ".before-restore-"+time.Now().UTC().Format("20060102T150405.000")
	for i, dir := range r.dirs() {
		current := filepath.Join(dir, storage.VersionDir)
		entries, err := os.ReadDir(current)
		if err != nil {
			return movedAside, err
		}
		if len(entries) > 1 { // more than the lock file
			err, movedAside = os.Rename(current, current+suffix), append(movedAside, current+suffix)
		} else {
			err = os.RemoveAll(current)
		}
		if err == nil && i == 0 {
			err = os.Rename(filepath.Join(staging, storage.VersionDir), current)
		}
		if err = cmp.Or(err, fs.MkdirAll(current), fs.SyncDir(dir)); err != nil {
			return movedAside, err
		}
	}
	return movedAside, nil
}
