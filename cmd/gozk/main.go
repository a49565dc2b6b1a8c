// Command gozk is a ZooKeeper server and the tools that go with it.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Exit codes, as Apache's server gives them.
const (
	exitFailure   = 1
	exitBadConfig = 2
	exitBadData   = 3
)

// An exitError is a failure with an exit code of its own.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func main() {
	if err := newRootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "gozk:", err)
		exit := exitError{code: exitFailure}
		errors.As(err, &exit)
		os.Exit(exit.code)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "gozk",
		Short:         "Apache ZooKeeper's protocols and files, in one Go binary",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newServerCommand(),
		newDevCommand(),
		newContainerCommand(),
		newProbeCommand(),
		newConfigCommand(),
		newBenchCommand(),
		newRollbackCommand(),
		newLsCommand(),
		newTreeCommand(),
		newGetCommand(),
		newSetCommand(),
		newCreateCommand(),
		newRmCommand(),
		newStatCommand(),
		newACLCommand(),
		newWatchCommand(),
		newShellCommand(),
		newExportCommand(),
		newImportCommand(),
		newStatusCommand(),
		newInspectCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newVersionCommand(),
	)
	return root
}
