package main

import (
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
)

func newRmCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rm PATH", Short: "Delete a znode, or with -r a subtree", Args: cobra.ExactArgs(1)}
	recursive := cmd.Flags().BoolP("recursive", "r", false, "delete all below it too")
	version, batchBytes := addVersionFlag(cmd, "version"), addBatchFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("recursive", "version")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		return z.with(func(s *remote.Session) (err error) {
			deleted := 1
			if *recursive {
				deleted, err = s.RemoveAll(z.path, *batchBytes, z.bar)
			} else {
				err = s.Delete(z.path, *version)
			}
			if err != nil {
				return err
			}
			return z.show(map[string]int{"deleted": deleted})
		})
	})
}

func addBatchFlag(cmd *cobra.Command) *int {
	return cmd.Flags().Int("batch-bytes", remote.DefaultBatchBytes, "size of each multi; keep it below the server's jute.maxbuffer")
}
