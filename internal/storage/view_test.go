package storage_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

type noState struct{}

func (noState) Reset()                                  {}
func (noState) Load(*jute.Decoder, protocol.Zxid) error { return nil }
func (noState) FuzzyUntil(protocol.Zxid, uint64) error  { return nil }
func (noState) Replay(protocol.Zxid, []byte) error      { return nil }

func TestViewOutlastsWritesAndPurges(t *testing.T) {
	succeed := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	options := storage.Options{DataDir: t.TempDir(), TrustEmpty: true}
	store, err := storage.Open(options)
	succeed(nil, err)
	defer store.Close()
	succeed(store.Recover(noState{}))
	write := func(int) error {
		header := protocol.TxnHeader{Zxid: store.Durable() + 1}
		store.Append(header.Zxid, header.Append(nil))
		_, err := store.Sync()
		return err
	}
	succeed(nil, write(0))
	view, err := storage.OpenView(options)
	succeed(nil, err)
	defer view.Close()

	view.OnRead = write // so the end of the log moves between any two reads
	if found, err := view.Replay(noState{}, math.MaxInt64); err != nil || found.Last < 1 {
		t.Errorf("under writes, the replay gave %+v, %v", found, err)
	}
	view.OnRead = nil
	_ = os.Remove(filepath.Join(options.DataDir, storage.VersionDir, "log.1")) // Windows refuses, which does as well.
	if found, err := view.Replay(noState{}, math.MaxInt64); err != nil || found.Last != store.Durable() {
		t.Errorf("after a purge, the replay gave %+v, %v", found, err)
	}
}
