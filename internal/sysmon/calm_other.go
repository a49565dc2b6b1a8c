//go:build !linux

package sysmon

// Calm does nothing: only Linux has timer slack.
func Calm() {}
