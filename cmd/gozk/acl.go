package main

import (
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/termtext"
)

func newACLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "acl PATH [scheme:id:perms...]",
		Short: "Print a znode's ACL, or replace it by the given entries",
		Example: `  gozk acl /app
  gozk acl /app auth::cdrwa world:anyone:r --digest admin:secret`,
		Args: cobra.MinimumNArgs(1),
	}
	version := addVersionFlag(cmd, "aversion")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		if len(z.args) == 1 {
			return z.read(remote.ACL, func(znode *remote.Znode) error {
				entries := acltext.Format(znode.ACL)
				lines := make([]string, len(entries))
				for i, entry := range entries {
					lines[i] = termtext.Line(entry) // An id can hold a line break.
				}
				return z.show(znodeJSON{Path: z.path, ACL: entries, Stat: newStatJSON(znode.Stat)}, lines...)
			})
		}
		acl, err := acltext.Parse(z.args[1:])
		if err != nil {
			return err
		}
		return z.with(func(s *remote.Session) error { return s.SetACL(z.path, acl, *version) })
	})
}
