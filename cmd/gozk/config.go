package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/kerberos"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/revocation"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Inspect a configuration",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "check FILE",
		Short: "Print a zoo.cfg's effective settings and every problem with it",
		Long: `Print a zoo.cfg's effective settings, where each comes from, and every problem.

It reads what "gozk server FILE" would: the file, its dynamic file, myid and the
-D flags in SERVER_JVMFLAGS and JVMFLAGS. It opens no socket, resolves no name
and writes nothing. The exit code is 2 if a server would refuse the settings.
A store, keytab or JAAS file that cannot be loaded draws a warning.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return checkConfig(args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	})
	return cmd
}

func checkConfig(path string, out, warnings io.Writer) error {
	cfg, problems := config.Check(path, os.Getenv)
	if problems == nil {
		// Only a warning, since the files may be on another machine or for another user.
		log := zerolog.New(zerolog.ConsoleWriter{Out: warnings, NoColor: true, PartsOrder: []string{zerolog.MessageFieldName}})
		options := node.Options{Config: cfg, Log: log, Kerberos: kerberos.Mechanism{}, Revocation: &revocation.Checker{}}
		if err := node.CheckCredentials(options); err != nil {
			cfg.Warnings = append(cfg.Warnings, "a server would not start here: "+err.Error())
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The value comes last, since a long one would widen its whole column.
	for _, setting := range cfg.Settings {
		fmt.Fprintf(table, "%s\t%s=%s\n", setting.Source, setting.Key, setting.Value)
	}
	err := table.Flush()
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(warnings, "warning:", warning)
	}
	if problems != nil {
		return exitError{fmt.Errorf("no server can start with these settings:\n%w", problems), exitBadConfig}
	}
	return err
}
