package launch

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/orphan"
)

// A Process is a child that is reaped as soon as it exits.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// StartProcess starts cmd. On Linux it dies with this process, unless cmd has
// a SysProcAttr that says otherwise.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, orphan.DieWithParent())
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that forked it, not to the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the outcome is in cmd.ProcessState
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has exited
	<-p.done
}

// Wait waits for the exit, and reports whether its status was 0.
func (p *Process) Wait() bool {
	<-p.done
	return p.cmd.ProcessState.Success()
}

// Pause freezes the process with SIGSTOP, and waits until that has taken effect.
func (p *Process) Pause() error {
	if err := p.cmd.Process.Signal(pauseSignal); err != nil {
		return err
	}
	return poll(context.Background(), func() (bool, error) {
		state, err := p.ps("state")
		return strings.HasPrefix(state, "T"), err
	})
}

// Resume undoes Pause.
func (p *Process) Resume() error { return p.cmd.Process.Signal(resumeSignal) }

func (p *Process) ps(column string) (string, error) {
	out, err := exec.Command("ps", "-o", column+"=", "-p", strconv.Itoa(p.cmd.Process.Pid)).Output()
	if err != nil {
		return "", fmt.Errorf("ps: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}
