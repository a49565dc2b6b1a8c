package vfs

import (
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Go expects a system call to be brief. The caller keeps its processor, and the
// goroutines queued there wait, until a polling thread notices. These two say
// beforehand that a call will block. Go keeps them for such use: go.dev/issue/67401.

//go:linkname enterBlockingCall runtime.entersyscallblock
func enterBlockingCall()

//go:linkname leaveBlockingCall runtime.exitsyscall
func leaveBlockingCall()

// writeSynced is WriteAt and then fdatasync. O_DSYNC would save the second call,
// but some kernels then lose a file's new size.
func (f osFile) writeSynced(b []byte, offset int64) error {
	defer runtime.KeepAlive(f.File)
	for len(b) > 0 {
		data := unix.Iovec{Base: &b[0]}
		data.SetLen(len(b))
		n, writeErr, syncErr := writeAndSync(f.Fd(), &data, uint64(offset))
		switch {
		case writeErr != 0 && writeErr != unix.EINTR:
			return &os.PathError{Op: "write", Path: f.Name(), Err: writeErr}
		case syncErr != 0 && syncErr != unix.EINTR:
			return &os.PathError{Op: "fdatasync", Path: f.Name(), Err: syncErr}
		case writeErr != 0, syncErr != 0: // interrupted
		case n == 0:
			return &os.PathError{Op: "write", Path: f.Name(), Err: io.ErrShortWrite}
		default:
			b, offset = b[n:], offset+int64(n)
		}
	}
	return nil
}

// writeAndSync runs with no processor, so it may call nothing that could grow
// the stack, and has no branch, where coverage would add such a call.
// Unlike pwrite, pwritev takes its offset alike on every architecture.
//
//go:nosplit
//go:norace
//go:nocheckptr
func writeAndSync(fd uintptr, data *unix.Iovec, offset uint64) (n uintptr, writeErr, syncErr syscall.Errno) {
	enterBlockingCall()
	n, _, writeErr = syscall.RawSyscall6(unix.SYS_PWRITEV, fd, uintptr(unsafe.Pointer(data)), 1, uintptr(offset), uintptr(offset>>32), 0)
	_, _, syncErr = syscall.RawSyscall6(unix.SYS_FDATASYNC, fd, 0, 0, 0, 0, 0)
	leaveBlockingCall()
	return n, writeErr, syncErr
}
