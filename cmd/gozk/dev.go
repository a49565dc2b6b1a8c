package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/dev"
)

// Exit codes for a command that cannot be started, as a shell gives them.
const (
	exitCannotRun = 126
	exitNoCommand = 127
)

type devFlags struct {
	nodes, port int
	config      []string
	seed        string
	verbose     bool
}

func newDevCommand() *cobra.Command {
	var f devFlags
	cmd := withJSON(&cobra.Command{
		Use:   "dev [flags] [-- COMMAND [ARG...]]",
		Short: "Run a throwaway server or ensemble for tests",
		Long: `Run a throwaway server or ensemble in memory, on loopback, with an HTTP port
that causes faults.

It prints the connect string when it is ready, and runs until it is interrupted
or its parent exits. Given a command, it runs that with GOZK_SERVER and
GOZK_CONTROL set, and exits with the command's code.`,
		Example: "  gozk dev --nodes 3 --json\n  gozk dev --seed app.jsonl -- pytest",
		Args:    f.check,
	})
	flags := cmd.Flags()
	flags.IntVar(&f.nodes, "nodes", 1, "number of servers; 1 is standalone")
	flags.IntVar(&f.port, "port", 0, "the first server's client port, and the others count up (default: free ones)")
	flags.StringVar(&f.seed, "seed", "", "`file` from gozk export to load; - is standard input")
	flags.StringArrayVar(&f.config, "config", nil, "a zoo.cfg line or -D flag, as `key=value`; may be repeated")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log to standard error")
	return asTool(cmd, func(t *tool) error {
		code, err := f.run(t)
		if err == nil && code != 0 {
			os.Exit(code) // The command has had its say, and we add nothing.
		}
		return err
	})
}

func (f *devFlags) check(cmd *cobra.Command, args []string) error {
	json, _ := cmd.Flags().GetBool("json")
	switch dash := cmd.ArgsLenAtDash(); {
	case len(args) > 0 && dash != 0:
		return fmt.Errorf("unexpected %q; a command goes after --", args[0])
	case len(args) == 0 && dash == 0:
		return errors.New("a command must follow --")
	case len(args) > 0 && json:
		return errors.New("--json does not go with a command, which gets GOZK_SERVER and GOZK_CONTROL instead")
	case f.nodes < 1 || f.nodes > dev.MaxNodes:
		return fmt.Errorf("--nodes must be from 1 to %d, not %d", dev.MaxNodes, f.nodes)
	case f.port < 0 || f.port > math.MaxUint16-f.nodes+1:
		return fmt.Errorf("--port must be from 0 to %d, not %d", math.MaxUint16-f.nodes+1, f.port)
	case f.seed == "" && cmd.Flags().Changed("seed"):
		return errors.New("--seed needs a file, or - for standard input")
	}
	for _, setting := range f.config {
		key, _, paired := strings.Cut(setting, "=")
		switch key = strings.TrimSpace(key); {
		case !paired || key == "":
			return fmt.Errorf("--config must be key=value, not %q", setting)
		case key == "dataDir" || key == "dataLogDir" || key == "clientPortAddress":
			return fmt.Errorf("--config cannot set %s: gozk dev runs in memory and on loopback; use gozk server", key)
		}
	}
	return nil
}

// run returns the exit code of the command, if there is one.
func (f *devFlags) run(t *tool) (code int, err error) {
	defer runtime.KeepAlive(newBallast())
	// A command decides for itself what a signal means, so only the parent ends this.
	parent, stop := dev.WhileParentLives(t.cmd.Context())
	defer stop()
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	context.AfterFunc(parent, cancel)

	options := dev.Options{Nodes: f.nodes, Port: uint16(f.port), Config: f.config, Warn: func(warning string) { t.notef("gozk: %s", warning) }}
	if f.verbose {
		options.Log, options.Warn = t.cmd.ErrOrStderr(), func(string) {}
	}
	sandbox, err := dev.Start(options)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()
	if f.seed != "" {
		if err := t.withInput(f.seed, func(in io.Reader) error { return sandbox.Import(ctx, in) }); err != nil {
			return 0, fmt.Errorf("--seed %s: %w", f.seed, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if len(t.args) > 0 {
		code, err = sandbox.Run(parent, t.args)
		return code, withShellExitCode(err)
	}
	if err := announce(t, sandbox); err != nil {
		return 0, err
	}
	<-ctx.Done()
	return 0, nil
}

func announce(t *tool, sandbox *dev.Sandbox) error {
	ready := struct {
		Connect string   `json:"connect"`
		Servers []string `json:"servers"`
		Control string   `json:"control"`
	}{sandbox.ConnectString(), sandbox.Servers, sandbox.ControlURL}
	if !t.json {
		t.notef("The controls are at %s", ready.Control)
	}
	return errors.Join(t.show(ready, ready.Connect), t.flush())
}

func withShellExitCode(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return failure(exitNoCommand, err.Error())
	}
	return failure(exitCannotRun, err.Error())
}
