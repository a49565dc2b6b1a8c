package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/remote"
)

func newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get PATH",
		Short: "Print a znode's data",
		Long:  "Print a znode's data: exactly, into a file or a pipe, and with control\ncharacters escaped on a terminal.",
		Args:  cobra.ExactArgs(1),
	}
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		return z.read(remote.Data, func(znode *remote.Znode) error {
			if z.json {
				return z.printJSON(znodeJSON{Path: z.path, Data: export.NewData(znode.Data), Stat: newStatJSON(znode.Stat)})
			}
			z.printf("%s", znode.Data)
			if (z.shell != nil || isTerminal(cmd.OutOrStdout())) && !bytes.HasSuffix(znode.Data, []byte("\n")) {
				z.printf("\n")
			}
			return nil
		})
	})
}
