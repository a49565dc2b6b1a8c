package main

import (
	"bufio"
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/wholefile"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export PATH [FILE]",
		Short: "Write a subtree as JSON lines, to a file or standard output",
		Long: `Write a subtree's paths, data and ACLs as JSON lines, to a file or standard output.

Ephemeral znodes and /zookeeper are left out. The znodes are not read at one
instant; gozk backup makes a consistent copy.`,
		Args: cobra.RangeArgs(1, 2),
	}
	noACL := cmd.Flags().Bool("no-acl", false, "leave ACLs out, so that an import is open to all")
	force := cmd.Flags().Bool("force", false, "replace FILE if it exists")
	return asZnodeTool(cmd, func(z *znodeTool) error {
		return z.with(func(s *remote.Session) (err error) {
			var count remote.Exported
			if file := append(z.args, "-")[1]; file != "-" {
				err = wholefile.Write(file, *force, func(f *os.File) error {
					out := bufio.NewWriterSize(f, 64<<10)
					count, err = s.Export(out, z.path, !*noACL, z.bar)
					return cmp.Or(err, out.Flush())
				})
			} else {
				if isTerminal(cmd.OutOrStdout()) {
					z.bar = nil
				}
				count, err = s.Export(z.out, z.path, !*noACL, z.bar)
			}
			if err = cmp.Or(err, z.flush()); err == nil {
				z.notef("Exported %d znodes, and left out %d ephemeral ones.", count.Znodes, count.Ephemerals)
			}
			return err
		})
	})
}
