package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
)

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

func newStatCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stat PATH", Short: "Print a znode's metadata", Args: cobra.ExactArgs(1)}
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		return z.read(remote.Stat, func(znode *remote.Znode) error {
			s := newStatJSON(znode.Stat)
			line := func(name string, value any) string { return fmt.Sprintf("%-15s %v", name, value) }
			return z.show(znodeJSON{Path: z.path, Stat: s},
				line("czxid", s.Czxid), line("ctime", s.Ctime), line("mzxid", s.Mzxid), line("mtime", s.Mtime), line("pzxid", s.Pzxid),
				line("version", s.Version), line("cversion", s.Cversion), line("aversion", s.Aversion),
				line("ephemeralOwner", s.EphemeralOwner), line("dataLength", s.DataLength), line("numChildren", s.NumChildren))
		})
	})
}

// znodeJSON is what --json prints of a znode.
type znodeJSON struct {
	Path string `json:"path"`
	export.Data
	ACL  []string `json:"acl,omitempty"`
	Stat statJSON `json:"stat,omitzero"`
}

// statJSON has the 64-bit numbers as text, which jq and JavaScript do not round.
type statJSON struct {
	Czxid          string `json:"czxid"`
	Ctime          string `json:"ctime"`
	Mzxid          string `json:"mzxid"`
	Mtime          string `json:"mtime"`
	Pzxid          string `json:"pzxid"`
	Version        int32  `json:"version"`
	Cversion       int32  `json:"cversion"`
	Aversion       int32  `json:"aversion"`
	EphemeralOwner string `json:"ephemeralOwner"`
	DataLength     int32  `json:"dataLength"`
	NumChildren    int32  `json:"numChildren"`
}

func newStatJSON(s protocol.Stat) statJSON {
	when := func(ms int64) string { return time.UnixMilli(ms).UTC().Format(timeLayout) }
	return statJSON{
		s.Czxid.String(), when(s.Ctime), s.Mzxid.String(), when(s.Mtime), s.Pzxid.String(),
		s.Version, s.Cversion, s.Aversion, protocol.SessionName(s.EphemeralOwner), s.DataLength, s.NumChildren,
	}
}
