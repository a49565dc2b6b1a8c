package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/termtext"
)

// shellKey finds the shell in the context of the commands that it runs.
type shellKey struct{}

type shell struct {
	cmd     *cobra.Command
	session *remote.Session
	dir     string
	done    bool
}

func newShellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shell",
		Short: "Run commands in one session, with history and completion",
		Long: `Run commands in one session, with history, completion and relative paths.

If standard input is not a terminal, it is run as a script, up to the first failure.`,
		Args: cobra.NoArgs,
	}
	c := addClientFlags(cmd)
	historyFile := cmd.Flags().String("history", "~/.gozk_history", "`file` to keep the history in; empty for none")
	cmd.RunE = func(*cobra.Command, []string) error {
		return withExitCode(c.use(cmd.Context(), func(session *remote.Session) error {
			s := &shell{cmd: cmd, session: session, dir: "/"}
			if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.OutOrStdout()) {
				return s.runScript()
			}
			if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(*historyFile, "~/") {
				*historyFile = filepath.Join(home, (*historyFile)[2:])
			}
			return s.interact(newLineEditor(s, *historyFile))
		}))
	}
	return cmd
}

func (s *shell) runScript() error {
	lines := bufio.NewScanner(s.cmd.InOrStdin())
	lines.Buffer(nil, maxData)
	for n := 1; !s.done && lines.Scan(); n++ {
		if err := s.run(strings.TrimPrefix(lines.Text(), byteOrderMark)); err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	return lines.Err()
}

func (s *shell) interact(editor *lineEditor) error {
	// An interrupt is for the command that runs, and never ends the shell.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	for !s.done {
		line, err := editor.read("gozk " + termtext.Line(s.dir) + "> ")
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(s.cmd.OutOrStdout())
			break
		} else if err != nil {
			return err
		}
		if err := s.run(line); err != nil {
			fmt.Fprintln(s.cmd.ErrOrStderr(), "gozk:", termtext.Line(err.Error()))
		}
		_ = s.reconnect(s.cmd.Context()) // So that the session lasts. If not, the next command says why.
	}
	return nil
}

func (s *shell) run(line string) error {
	words, err := shlex.Split(line)
	if err != nil || len(words) == 0 {
		return err
	}
	root := s.commands() // anew, since flags keep their values
	root.SetArgs(words)
	return root.ExecuteContext(context.WithValue(s.cmd.Context(), shellKey{}, s))
}

func (s *shell) commands() *cobra.Command {
	root := &cobra.Command{SilenceUsage: true, SilenceErrors: true, DisableSuggestions: true}
	// Commands are typed bare here, so help leaves out the program's empty name.
	root.SetUsageTemplate(strings.NewReplacer(
		"{{.CommandPath}} [command] --help", "help COMMAND", "{{.CommandPath}} [command]", "COMMAND", "{{.UseLine}}", "{{trim .UseLine}}",
	).Replace(root.UsageTemplate()))
	root.CompletionOptions.DisableDefaultCmd = true
	cd := asZnodeTool(&cobra.Command{Use: "cd PATH", Short: "Make paths relative to a znode", Args: cobra.ExactArgs(1)}, func(z *znodeTool) error {
		return z.read(remote.Stat, func(*remote.Znode) error {
			s.dir = z.path
			return nil
		})
	})
	root.AddCommand(
		newLsCommand(), newTreeCommand(), newGetCommand(), newSetCommand(), newCreateCommand(), newRmCommand(),
		newStatCommand(), newACLCommand(), newWatchCommand(), newExportCommand(), cd,
		&cobra.Command{Use: "exit", Aliases: []string{"quit"}, Short: "End the session", Run: func(*cobra.Command, []string) { s.done = true }},
	)
	for _, cmd := range root.Commands() {
		for _, name := range connectionFlagNames() {
			_ = cmd.Flags().MarkHidden(name) // Exit has none.
		}
	}
	return root
}

func connectionFlagNames() []string {
	return strings.Fields("server timeout digest digest-file tls tls-ca tls-cert tls-key tls-server-name")
}

// adopt makes a command use the shell's session and current znode.
func (s *shell) adopt(z *znodeTool) error {
	for _, name := range connectionFlagNames() {
		if z.cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s belongs on the command line of gozk shell itself", name)
		}
	}
	typed := append(z.args, "")[0]
	if typed == "" && len(z.args) > 0 { // A script's unset variable must not mean the current znode.
		return errors.New("the path is empty")
	}
	z.path = resolve(s.dir, typed)
	if sequential, _ := z.cmd.Flags().GetBool("sequential"); sequential && strings.HasSuffix(typed, "/") && z.path != "/" {
		z.path += "/"
	}
	z.with = func(work func(*remote.Session) error) error {
		if err := s.reconnect(z.ctx); err != nil {
			return err
		}
		defer s.session.Bind(z.ctx)()
		return work(s.session)
	}
	return nil
}

// reconnect also finds out whether the connection was lost while it was idle.
func (s *shell) reconnect(ctx context.Context) error {
	if s.session.Ping() == nil {
		return nil
	}
	id := s.session.ID()
	err := s.session.Reconnect(ctx)
	if s.session.ID() != id {
		fmt.Fprintln(s.cmd.ErrOrStderr(), "The session expired, and its ephemeral znodes with it. This is a new one.")
	}
	return err
}
