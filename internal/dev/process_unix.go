//go:build unix

package dev

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gozk/gozk/internal/orphan"
)

// prepare returns the way to signal cmd once it runs, with its group if it has its own.
func prepare(cmd *exec.Cmd, ownGroup bool) (send func(syscall.Signal) error) {
	cmd.SysProcAttr = orphan.DieWithParent()
	cmd.SysProcAttr.Setpgid = ownGroup
	return func(signal syscall.Signal) error {
		if ownGroup {
			return syscall.Kill(-cmd.Process.Pid, signal)
		}
		return cmd.Process.Signal(signal)
	}
}

// awaitExit polls. Linux's parent-death signal would also come when only the
// thread that started us ends, as a test runner's threads do.
func awaitExit(ctx context.Context, parent int) (exited bool) {
	for os.Getppid() == parent {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(100 * time.Millisecond):
		}
	}
	return true
}
