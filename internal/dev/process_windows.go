package dev

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// prepare returns the way to signal cmd once it runs. The console itself passes
// on an interrupt, and Windows can send nothing else but a kill.
func prepare(cmd *exec.Cmd, _ bool) (send func(syscall.Signal) error) {
	return func(signal syscall.Signal) error {
		if signal == syscall.SIGINT {
			return nil
		}
		return cmd.Process.Kill()
	}
}

func awaitExit(ctx context.Context, parent int) (exited bool) {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(parent))
	if err != nil {
		return err == windows.ERROR_INVALID_PARAMETER // no such process
	}
	defer windows.CloseHandle(process)
	for ctx.Err() == nil {
		if event, _ := windows.WaitForSingleObject(process, 100); event != uint32(windows.WAIT_TIMEOUT) {
			return event == windows.WAIT_OBJECT_0
		}
	}
	return false
}
