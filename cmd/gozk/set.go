package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
)

// maxData is far above what servers accept, and stops at an endless input.
const maxData = 256 << 20

func newSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set PATH [DATA]", Short: "Replace a znode's data", Args: cobra.RangeArgs(1, 2)}
	file, version := addFileFlag(cmd), addVersionFlag(cmd, "version")
	return asZnodeTool(withJSON(cmd), func(z *znodeTool) error {
		if len(z.args) == 1 && *file == "" {
			return errors.New("give the data, or --file")
		}
		data, err := z.data(*file)
		if err != nil {
			return err
		}
		return z.with(func(s *remote.Session) error {
			znode, err := s.Set(z.path, data, *version)
			if err != nil {
				return err
			}
			return z.show(znodeJSON{Path: z.path, Stat: newStatJSON(znode.Stat)})
		})
	})
}

func addFileFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("file", "f", "", "take the data from a `file`, or - for standard input")
}

func addVersionFlag(cmd *cobra.Command, field string) *int32 {
	return cmd.Flags().Int32P("version", "v", protocol.AnyVersion, "fail unless the znode has this "+field)
}

// data returns the second argument or the file's content. With neither it is empty.
func (z *znodeTool) data(file string) (data []byte, err error) {
	switch {
	case file == "":
		return []byte(append(z.args, "")[1]), nil
	case len(z.args) > 1:
		return nil, errors.New("give the data or --file, not both")
	case file == "-" && z.shell != nil:
		return nil, errors.New("standard input is the shell's; name a file")
	}
	err = z.withInput(file, func(in io.Reader) error {
		if data, err = io.ReadAll(io.LimitReader(in, maxData)); len(data) == maxData {
			return errors.New("the data is too large for a znode")
		}
		return err
	})
	return data, err
}
