package hugepage

import "golang.org/x/sys/unix"

// Prefer asks for huge pages under whole pages of zeros. Small ones that are
// there already are given back, or they would stay.
func Prefer(zeros []byte) {
	if unix.Madvise(zeros, unix.MADV_HUGEPAGE) == nil {
		_ = unix.Madvise(zeros, unix.MADV_DONTNEED)
	}
}
