package remote

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/protocol"
)

// Exported counts what an export holds, and the ephemeral znodes that it does not.
type Exported struct{ Znodes, Ephemerals int }

// Export writes the subtree at root, without ephemeral znodes and the server's own.
func (s *Session) Export(out io.Writer, root string, withACL bool, bar *progress.Bar) (count Exported, err error) {
	if err := s.call(root, protocol.Op{Code: protocol.OpSync}, nil); err != nil {
		return count, err
	}
	var w *export.Writer
	walk := Walk{Parts: []Part{Data}, Prune: func(p string) bool { return string(s.onServer(p)) == systemPath }}
	if withACL {
		walk.Parts = append(walk.Parts, ACL)
	}
	walk.Visit = func(z *Znode, depth int) (err error) {
		if depth == 0 { // A missing root leaves no output at all.
			if w, err = export.NewWriter(out, root); err != nil {
				return err
			}
		}
		bar.Add(1)
		if z.Stat.EphemeralOwner != 0 {
			count.Ephemerals++
			return nil
		}
		if slices.ContainsFunc(z.ACL, isMasked) {
			return fmt.Errorf("%s: %w: only its admins see its whole ACL; --no-acl leaves ACLs out", z.Path, protocol.ErrNoAuth)
		}
		return w.Write(export.Znode{Path: z.Path, Data: z.Data, ACL: z.ACL})
	}
	bar.Count("exporting", progress.Unknown)
	if err := s.Walk(root, walk); err != nil {
		return count, err
	}
	count.Znodes, err = w.End()
	return count, err
}

// isMasked reports whether the server has hidden the entry's password hash.
func isMasked(entry protocol.ACL) bool {
	return entry.Scheme == "digest" && strings.HasSuffix(entry.ID, ":x")
}
