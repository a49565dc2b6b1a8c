//go:build !linux

package orphan

import "syscall"

// DieWithParent asks for nothing: only Linux can tie a child's life to its parent's.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
