package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/internal/wholefile"
)

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup DATADIR|zoo.cfg FILE",
		Short: "Copy a server's data, while it runs, to one verified file",
		Long: `Copy the data of a gozk or Apache server, while it runs, to one verified file.

The file is a zip of the snapshots and logs. It holds all data and ACLs, so only
its owner can read it.`,
		Example: "  gozk backup /etc/zookeeper/zoo.cfg /backups/zk-$(date +%F).zip",
		Args:    cobra.ExactArgs(2),
	}
	logDir := cmd.Flags().String("log-dir", "", "the dataLogDir, if it is not DATADIR")
	latest := cmd.Flags().Bool("latest", false, "leave out the older files, which only a restore to an earlier point needs")
	force := cmd.Flags().Bool("force", false, "replace FILE if it exists")
	return asTool(withJSON(cmd), func(t *tool) error {
		if t.args[1] == "-" {
			return errors.New("a backup is read back to verify it, so it cannot go to standard output; name a file")
		}
		source, err := t.openSource(t.args[0], *logDir)
		if err != nil {
			return err
		}
		defer source.Close()
		var made *datadir.BackedUp
		if err := wholefile.Write(t.args[1], *force, func(f *os.File) (err error) {
			made, err = source.Backup(t.ctx, f, *latest)
			return err
		}); err != nil {
			return err
		}
		for _, problem := range made.LeftOut {
			t.notef("Left out a file that is unfinished or damaged, and not needed: %v", problem)
		}
		return t.show(map[string]any{"file": t.args[1], "zxid": made.Zxid.String(), "files": made.Files, "bytes": made.Bytes},
			fmt.Sprintf("Backed up to zxid %v: %d files, %s, in %s.", made.Zxid, made.Files, formatBytes(made.Bytes), t.args[1]))
	})
}
