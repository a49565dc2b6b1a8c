package main

import (
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
)

func newLsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ls [PATH]", Short: "List a znode's children", Args: cobra.MaximumNArgs(1)}
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		return z.read(remote.Children, func(znode *remote.Znode) error { return z.show(znode.Children, znode.Children...) })
	})
}
