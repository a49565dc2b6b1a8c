package rawsock

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Wrap returns the connection to use in place of conn.
func Wrap(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	s := &socket{TCPConn: tcp, raw: raw}
	s.in.attempt, s.out.attempt = s.in.receive, s.out.send
	s.in.streak, s.out.streak = &s.streak, &s.streak
	return s
}

// toldEvery calls in a streak, one is the ordinary kind, so that a flood is preempted.
const toldEvery = 16

type socket struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out direction
	// streak counts the calls since one had to wait, in either direction.
	streak atomic.Uint32
}

// A direction holds the state of one Read or Write, which would otherwise be allocated.
type direction struct {
	mu   sync.Mutex
	rest []byte
	// attempt reports false to wait until the socket is ready.
	attempt func(fd uintptr) bool
	errno   syscall.Errno
	streak  *atomic.Uint32
}

func (s *socket) Read(b []byte) (int, error) {
	n, err := s.transfer("read", &s.in, s.raw.Read, b)
	if n == 0 && err == nil && len(b) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (s *socket) Write(b []byte) (int, error) { return s.transfer("write", &s.out, s.raw.Write, b) }

func (s *socket) transfer(op string, d *direction, poll func(func(uintptr) bool) error, b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.rest = b
	err := poll(d.attempt)
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		failed.Op = op
	} else if err == nil && d.errno != 0 {
		err = &net.OpError{Op: op, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: os.NewSyscallError(op, d.errno)}
	}
	n := len(b) - len(d.rest)
	d.rest = nil
	return n, err
}

func (d *direction) receive(fd uintptr) bool {
	d.call(unix.SYS_RECVFROM, fd, 0)
	return d.errno != unix.EAGAIN
}

func (d *direction) send(fd uintptr) bool {
	for d.errno = 0; len(d.rest) > 0 && d.errno == 0; {
		d.call(unix.SYS_SENDTO, fd, unix.MSG_NOSIGNAL)
	}
	return d.errno != unix.EAGAIN
}

func (d *direction) call(number, fd, flags uintptr) {
	var n uintptr
	for d.errno = unix.EINTR; d.errno == unix.EINTR; {
		if d.streak.Add(1)%toldEvery == 0 {
			n, _, d.errno = syscall.Syscall6(number, fd, uintptr(unsafe.Pointer(&d.rest[0])), uintptr(len(d.rest)), flags, 0, 0)
		} else {
			n, _, d.errno = syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&d.rest[0])), uintptr(len(d.rest)), flags, 0, 0)
		}
	}
	if d.errno == 0 {
		d.rest = d.rest[n:]
	} else {
		d.streak.Store(0)
	}
}
