//go:build !linux

package vfs

func (f osFile) direct() Appender { return nil }
