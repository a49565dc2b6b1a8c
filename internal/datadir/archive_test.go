package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
)

func TestOpenBackupTellsALogOrSnapshotFromADamagedBackup(t *testing.T) {
	tree, dir := datatree.New(datatree.Options{}), t.TempDir()
	defer tree.Close()
	must(t, Restore{}.stage(t.Context(), tree, dir))
	empty := filepath.Join(dir, "empty.zip")
	must(t, os.WriteFile(empty, nil, 0o600))
	for _, c := range []struct {
		path, want string
		damaged    bool
	}{
		{filepath.Join(logged(t, 0).DataDir, storage.VersionDir, "log.1"), "is one snapshot or log, not a backup", false},
		{filepath.Join(dir, storage.VersionDir, "snapshot.0"), "is one snapshot or log, not a backup", false},
		{empty, "is not a whole gozk backup", true},
	} {
		_, err := OpenBackup(t.Context(), c.path, nil)
		if err == nil || !strings.HasPrefix(err.Error(), c.path+" "+c.want) || errors.Is(err, ErrDamaged) != c.damaged {
			t.Errorf("got %v, want %q with damaged=%v", err, c.want, c.damaged)
		}
	}
}
