//go:build linux || darwin

package server

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent stops the kernel from taking megabytes for a client that does not
// read. Bytes on their way are not limited.
func limitUnsent(conn net.Conn) {
	const maxUnsent = 128 << 10
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
		})
	}
}
