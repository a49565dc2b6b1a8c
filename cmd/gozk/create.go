package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
)

type createOptions struct {
	parents, ephemeral, sequential, container bool
	ttl                                       time.Duration
	acl                                       []string
}

func newCreateCommand() *cobra.Command {
	var o createOptions
	cmd := &cobra.Command{Use: "create PATH [DATA]", Short: "Create a znode, and print its path", Args: cobra.RangeArgs(1, 2)}
	flags, file := cmd.Flags(), addFileFlag(cmd)
	flags.BoolVarP(&o.parents, "parents", "p", false, "create missing parents too, open to all")
	flags.BoolVarP(&o.ephemeral, "ephemeral", "e", false, "last as long as the session; only in the shell")
	flags.BoolVar(&o.sequential, "sequential", false, "append a rising number to the name")
	flags.BoolVar(&o.container, "container", false, "be deleted once the last child is")
	flags.DurationVar(&o.ttl, "ttl", 0, "be deleted once childless and unchanged for this long")
	flags.StringArrayVar(&o.acl, "acl", nil, "an ACL entry, as `scheme:id:perms`; may be repeated (default: world:anyone:cdrwa)")
	cmd.MarkFlagsMutuallyExclusive("ephemeral", "container", "ttl")
	cmd.MarkFlagsMutuallyExclusive("sequential", "container")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		if o.ephemeral && z.shell == nil {
			return errors.New("an ephemeral znode would end with this command; create it in gozk shell")
		}
		if flags.Changed("ttl") && o.ttl < time.Millisecond {
			return errors.New("--ttl must be at least 1ms")
		}
		acl, err := acltext.Parse(o.acl)
		if err != nil {
			return err
		}
		data, err := z.data(*file)
		if err != nil {
			return err
		}
		return z.with(func(s *remote.Session) error {
			if o.parents {
				if err := s.CreateParents(z.path); err != nil {
					return err
				}
			}
			created, err := s.Create(z.path, data, acl, o.mode(), o.ttl.Milliseconds())
			if err != nil {
				return err
			}
			return z.show(znodeJSON{Path: created}, created)
		})
	})
}

func (o *createOptions) mode() protocol.CreateMode {
	plain, sequential := protocol.Persistent, protocol.PersistentSequential
	switch {
	case o.container:
		plain = protocol.Container
	case o.ephemeral:
		plain, sequential = protocol.Ephemeral, protocol.EphemeralSequential
	case o.ttl > 0:
		plain, sequential = protocol.PersistentTTL, protocol.PersistentSequentialTTL
	}
	if o.sequential {
		return sequential
	}
	return plain
}
