package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
)

func newImportCommand() *cobra.Command {
	var options remote.Import
	cmd := &cobra.Command{
		Use:   "import FILE [PATH]",
		Short: "Create the znodes of an export, where they were or at PATH",
		Long: `Create the znodes of an export, where they were or at PATH. A FILE of - is
standard input.

Nothing is written unless the file is whole and none of its znodes exists.`,
		Example: "  gozk export /app --server old:2181 | gozk import - --server new:2181",
		Args:    cobra.RangeArgs(1, 2),
	}
	c, batchBytes := addClientFlags(cmd), addBatchFlag(cmd)
	cmd.Flags().BoolVar(&options.Overwrite, "overwrite", false, "replace the data of znodes that exist; they keep their ACLs and other children")
	return asTool(cmd, func(t *tool) error {
		if options.BatchBytes, options.Bar = *batchBytes, t.bar; len(t.args) > 1 {
			options.Root = t.args[1]
			if err := remote.CheckPath(options.Root); err != nil {
				return err
			}
		}
		return t.withSeekable(t.args[0], func(in io.ReadSeeker) error {
			return c.use(t.ctx, func(s *remote.Session) error {
				count, err := s.Import(in, options)
				if err == nil {
					t.notef("Imported %d znodes.", count)
				}
				return err
			})
		})
	})
}

// withInput opens a file, or standard input for "-".
func (t *tool) withInput(name string, use func(io.Reader) error) error {
	if name == "-" {
		return use(t.cmd.InOrStdin())
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// withSeekable is withInput with a pipe's content kept in a private file.
func (t *tool) withSeekable(name string, use func(io.ReadSeeker) error) error {
	return t.withInput(name, func(in io.Reader) error {
		if info, err := os.Stat(name); name != "-" && err == nil && info.Mode().IsRegular() {
			return use(in.(io.ReadSeeker))
		}
		spool, err := os.CreateTemp("", "gozk-import-")
		if err != nil {
			return err
		}
		_ = os.Remove(spool.Name()) // so that a kill leaves nothing; Windows allows it only once closed
		defer os.Remove(spool.Name())
		defer spool.Close()
		if _, err := io.Copy(spool, in); err != nil {
			return err
		}
		return use(spool)
	})
}
