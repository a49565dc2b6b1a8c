//go:build !linux

package rawsock

import "net"

// Wrap returns conn: only Linux has stable system call numbers.
func Wrap(conn net.Conn) net.Conn { return conn }
