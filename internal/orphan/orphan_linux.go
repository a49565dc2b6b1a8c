// Package orphan keeps a child process from outliving its parent.
package orphan

import "syscall"

// DieWithParent has the child killed when the thread that started it ends.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
