package rawsock_test

import (
	"cmp"
	"errors"
	"net"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"

	"github.com/gozk/gozk/internal/rawsock"
)

func pair() (caller, callee net.Conn, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer listener.Close()
	if caller, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		callee, err = listener.Accept()
	}
	return rawsock.Wrap(caller), rawsock.Wrap(callee), func() { caller.Close(); callee.Close() }, err
}

func TestBehavesAsAConn(t *testing.T) { nettest.TestConn(t, pair) }

func TestAResetIsNotACleanEnd(t *testing.T) {
	caller, callee, stop, err := pair()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if err := cmp.Or(callee.(interface{ SetLinger(int) error }).SetLinger(0), callee.Close()); err != nil {
		t.Fatal(err)
	}
	if n, err := caller.Read(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("read %d bytes, %v", n, err)
	}
	if n, err := caller.Write([]byte("a")); n != 0 || !errors.Is(err, syscall.EPIPE) {
		t.Errorf("wrote %d bytes, %v", n, err)
	}
	if _, err := callee.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("reading a closed socket: %v", err)
	}
}
