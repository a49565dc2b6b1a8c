//go:build unix && !linux

package nodes

func preferHugePages([]byte) {}
