//go:build !linux

package hugepage

// Prefer does nothing: only Linux takes such advice.
func Prefer([]byte) {}
