package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/storage"
)

// procStatus returns a number from Linux's account of the process.
func procStatus(m *launch.Member, field string) (value float64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.Pid()))
	if err != nil {
		return 0, fmt.Errorf("%v has ended, or this is not Linux: %w", m, err)
	}
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	_, err = fmt.Sscan(rest, &value)
	return value, err
}

func residentBytes(m *launch.Member) (float64, error) {
	kib, err := procStatus(m, "VmRSS")
	return kib * 1024, err
}

func peakResidentBytes(m *launch.Member) (float64, error) {
	kib, err := procStatus(m, "VmHWM")
	return kib * 1024, err
}

func threads(m *launch.Member) (float64, error) { return procStatus(m, "Threads") }

func descriptors(m *launch.Member) (float64, error) {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", m.Pid()))
	return float64(len(open)), err
}

func dataFiles(m *launch.Member) ([]fs.DirEntry, error) {
	return os.ReadDir(filepath.Join(m.DataDir(), storage.VersionDir))
}

func diskBytes(m *launch.Member) (total float64, err error) {
	files, err := dataFiles(m)
	for _, file := range files {
		if info, err := file.Info(); err == nil { // or it was just purged
			total += float64(info.Size())
		}
	}
	return total, err
}

// newestSnapshot returns a zxid, or 0 if there is none. Apache names a snapshot
// when it begins, and gozk when it is complete.
func newestSnapshot(m *launch.Member) (newest int64, err error) {
	files, err := dataFiles(m)
	for _, file := range files {
		if zxid, err := strconv.ParseInt(strings.TrimPrefix(file.Name(), "snapshot."), 16, 64); err == nil {
			newest = max(newest, zxid)
		}
	}
	return newest, err
}

// quitAndCountGoroutines ends gozk servers with SIGQUIT, at which Go lists them.
func quitAndCountGoroutines(members []*launch.Member) (total int, err error) {
	// All are frozen first, so that none reacts to the end of another.
	for _, m := range members {
		if err := m.Pause(); err != nil {
			return 0, err
		}
	}
	for _, m := range members {
		process, err := os.FindProcess(m.Pid())
		if err != nil {
			return 0, err
		}
		if err := errors.Join(process.Signal(syscall.SIGQUIT), m.Resume()); err != nil {
			return 0, err
		}
		if _, err := m.WaitExit(time.Minute); err != nil {
			return 0, err
		}
		count := strings.Count(m.Log(), "\ngoroutine ")
		if count == 0 {
			return 0, fmt.Errorf("%v listed no goroutines at SIGQUIT", m)
		}
		total += count
	}
	return total, nil
}
