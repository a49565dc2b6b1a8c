package nodes

import "golang.org/x/sys/unix"

// preferHugePages saves a random lookup most of its page-table walks.
func preferHugePages(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }
