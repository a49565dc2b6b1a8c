//go:build !linux

package vfs

func (f osFile) direct() File { return f }
