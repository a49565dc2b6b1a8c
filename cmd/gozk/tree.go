package main

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
)

func newTreeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tree [PATH]", Short: "List a whole subtree", Args: cobra.MaximumNArgs(1)}
	maxDepth := cmd.Flags().Uint16P("depth", "d", 0, "how many levels to show below PATH (default: all)")
	fullPaths := cmd.Flags().BoolP("full-paths", "f", false, "print paths in place of indented names")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		visit := func(znode *remote.Znode, depth int) error {
			line := znode.Path
			if depth > 0 && !*fullPaths {
				line = strings.Repeat("  ", depth) + path.Base(line)
			}
			return z.show(znodeJSON{Path: znode.Path, Stat: newStatJSON(znode.Stat)}, line)
		}
		return z.with(func(s *remote.Session) error {
			return s.Walk(z.path, remote.Walk{MaxDepth: int(*maxDepth), Visit: visit})
		})
	})
}
