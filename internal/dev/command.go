package dev

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"
)

// grace is how long a command has to end once nobody waits for it any more.
const grace = 5 * time.Second

// Run runs a command on this process's streams, with the sandbox in its
// environment, and returns its exit code as a shell would. It passes signals on,
// and ends the command when ctx ends. The error says why it could not be started.
func (s *Sandbox) Run(ctx context.Context, argv []string) (code int, err error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "GOZK_SERVER="+s.ConnectString(), "GOZK_CONTROL="+s.ControlURL)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// A group of its own lets us end all that the command starts, but would
	// cost it the terminal.
	interactive := term.IsTerminal(int(os.Stdin.Fd()))
	send := prepare(cmd, !interactive)
	cmd.Cancel, cmd.WaitDelay = func() error { return send(syscall.SIGTERM) }, grace

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	// Linux kills the command when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal sends these two to the command as well.
			if !interactive || received != syscall.SIGINT && received != syscall.SIGQUIT {
				_ = send(received.(syscall.Signal)) // It may have just ended.
			}
		case err := <-exited:
			_ = send(syscall.SIGKILL) // Usually nothing is left.
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
