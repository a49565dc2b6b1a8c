package vfs_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
)

func TestAnAppendReportsEitherFailure(t *testing.T) {
	for _, c := range []struct {
		device, call string
		want         error
	}{{"/dev/full", "write", syscall.ENOSPC}, {"/dev/null", "fdatasync", syscall.EINVAL}} {
		f, err := vfs.OS().Edit(c.device)
		check(t, err)
		log := vfs.SyncEachAppend(f)
		if err := log.Append([]byte("record"), 0); !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), c.call+" "+c.device) {
			t.Errorf("%s gives %v", c.device, err)
		}
		check(t, log.Close())
	}
}
