package main

import (
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
)

var eventNames = map[protocol.EventType]string{
	protocol.EventCreated: "created", protocol.EventDeleted: "deleted",
	protocol.EventDataChanged: "changed", protocol.EventChildrenChanged: "children",
}

func newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch PATH",
		Short: "Print each change to a znode, which need not exist yet",
		Long: `Print each change to a znode, which need not exist yet, until interrupted.

It fails if the connection is lost, since changes could then go unseen.`,
		Args: cobra.ExactArgs(1),
	}
	recursive := cmd.Flags().BoolP("recursive", "r", false, "watch all below it too")
	count := cmd.Flags().UintP("count", "n", 0, "stop after this many changes")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		var seen uint
		report := func(event client.Event) (more bool) {
			fields := map[string]string{"event": eventNames[event.Type], "path": event.Path}
			if event.Zxid > 0 { // Apache sends none before 3.9.
				fields["zxid"] = event.Zxid.String()
			}
			seen++
			return z.show(fields, fields["event"]+" "+event.Path) == nil && z.flush() == nil && seen != *count
		}
		err := z.with(func(s *remote.Session) error {
			return s.Watch(z.path, *recursive, func() { z.notef("watching %s", z.path) }, report)
		})
		if interrupted := z.ctx.Err() != nil; interrupted && *count == 0 {
			err = nil
		}
		return err
	})
}
