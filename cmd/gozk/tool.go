package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/termtext"
	"github.com/gozk/gozk/protocol"
)

// Exit codes of the tools, beyond the server's.
const (
	exitUnreachable = 4
	exitNoNode      = 5
	exitExists      = 6
	exitNotEmpty    = 7
	exitBadVersion  = 8
	exitDenied      = 9
	exitDegraded    = 10
	exitDown        = 11
	exitInterrupted = 130
)

var exitCodes = []struct {
	cause error
	code  int
}{
	{datadir.ErrDamaged, exitBadData}, {export.ErrInvalid, exitBadData}, {remote.ErrConnection, exitUnreachable},
	{protocol.ErrNoNode, exitNoNode}, {protocol.ErrNodeExists, exitExists}, {os.ErrExist, exitExists},
	{protocol.ErrNotEmpty, exitNotEmpty}, {protocol.ErrBadVersion, exitBadVersion},
	{protocol.ErrNoAuth, exitDenied}, {protocol.ErrAuthFailed, exitDenied}, {protocol.ErrAuthRequired, exitDenied},
}

// A tool is one run of a command other than the server.
type tool struct {
	ctx  context.Context // ends on an interrupt
	cmd  *cobra.Command
	args []string
	out  io.Writer // escapes for a terminal, and is exact otherwise
	bar  *progress.Bar
	json bool

	buffer *bufio.Writer
}

// asTool gives cmd a run whose failure is one line and an exit code.
func asTool(cmd *cobra.Command, run func(*tool) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, restoreSignals := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer restoreSignals()
		context.AfterFunc(ctx, restoreSignals) // a second signal ends the process at once
		t := &tool{ctx: ctx, cmd: cmd, args: args, buffer: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)}
		t.json, _ = cmd.Flags().GetBool("json")
		if t.out = t.buffer; isTerminal(cmd.OutOrStdout()) {
			t.out = termtext.Writer(t.buffer)
		}
		if isTerminal(cmd.ErrOrStderr()) {
			t.bar = progress.New(cmd.ErrOrStderr())
		}
		err := run(t)
		if flushed := t.flush(); err == nil {
			err = flushed
		}
		if err != nil && ctx.Err() != nil {
			return failure(exitInterrupted, "interrupted before "+cmd.Name()+" was done")
		}
		return withExitCode(err)
	}
	return cmd
}

func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func withExitCode(err error) error {
	if _, coded := errors.AsType[exitError](err); err == nil || coded {
		return err
	}
	for _, known := range exitCodes {
		if errors.Is(err, known.cause) {
			return failure(known.code, err.Error())
		}
	}
	return failure(exitFailure, err.Error())
}

func failure(code int, text string) error { return exitError{errors.New(termtext.Line(text)), code} }

func (t *tool) flush() error {
	t.bar.Clear()
	return t.buffer.Flush()
}

// printf leaves a failure to write for flush to report.
func (t *tool) printf(format string, args ...any) { fmt.Fprintf(t.out, format, args...) }

// notef tells the user something that is no part of the output.
func (t *tool) notef(format string, args ...any) {
	t.bar.Clear()
	fmt.Fprintln(t.cmd.ErrOrStderr(), termtext.Line(fmt.Sprintf(format, args...)))
}

func (t *tool) printJSON(value any) error {
	out := json.NewEncoder(t.out)
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// show prints value if JSON was asked for, and otherwise the lines.
func (t *tool) show(value any, lines ...string) error {
	if t.json {
		return t.printJSON(value)
	}
	for _, line := range lines {
		t.printf("%s\n", line)
	}
	return nil
}
