package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/version"
)

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print gozk's version", Args: cobra.NoArgs}
	return asTool(withJSON(cmd), func(t *tool) error {
		build := version.Current()
		return t.show(build, fmt.Sprintf("gozk %s (ZooKeeper %s, %s, %s)", build.Version, build.Protocol, build.Go, build.Platform))
	})
}
