package datadir

import (
	"errors"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// logged returns a directory whose log has one transaction for each digest.
func logged(t *testing.T, digests ...uint64) storage.Options {
	options := storage.Options{DataDir: t.TempDir(), TrustEmpty: true}
	store, err := storage.Open(options)
	must(t, err)
	_, err = store.Recover(checksumsOnly{})
	must(t, err)
	for i, digest := range digests {
		header := protocol.TxnHeader{Zxid: protocol.Zxid(i + 1), Type: protocol.OpError}
		store.Append(header.Zxid, protocol.AppendDigest((&protocol.Step{Type: protocol.OpError}).Append(header.Append(nil)), digest))
	}
	must(t, store.Close())
	return options
}

func TestInspectNamesWhereTheDigestDiverges(t *testing.T) {
	empty := datatree.New(datatree.Options{})
	defer empty.Close()
	source, err := OpenDir(t.Context(), logged(t, empty.Digest(), 1, 1), nil)
	must(t, err)
	defer source.Close()
	report, err := source.Inspect(1, 1)
	if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "0x2") || report.Tree.DigestCheck != "differs" {
		t.Errorf("got %v and %+v", err, report.Tree)
	}
}
