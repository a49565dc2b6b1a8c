//go:build unix

package server

import (
	"os"
	"syscall"
)

func descriptorMetrics() []Metric {
	var limit syscall.Rlimit
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return nil
	}
	defer dir.Close()
	open, err := dir.Readdirnames(0)
	if err != nil || syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return nil
	}
	return []Metric{
		gauge("open_file_descriptor_count", len(open), "Open files and sockets."),
		gauge("max_file_descriptor_count", float64(limit.Cur), "The limit on open files and sockets."),
	}
}
