package network

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns the two ends of a connection from node 1 to node 2.
func connect(t *testing.T) (n *Network, one, two net.Conn) {
	target, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer target.Close()
	n = New([]Route{{From: 1, To: 2, Listen: "127.0.0.1:0", Target: target.Addr().String()}})
	t.Cleanup(n.Close)
	must(t, n.Up(2))
	one, err = net.Dial("tcp", n.listeners[2][0].Addr().String())
	must(t, err)
	two, err = target.Accept()
	must(t, err)
	t.Cleanup(func() { one.Close(); two.Close() })
	return n, one, two
}

func send(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := conn.Write([]byte{1})
	must(t, err)
}

func receive(conn net.Conn, wait time.Duration) error {
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	_, err := conn.Read(make([]byte, 1))
	return err
}

func TestCutHoldsOneDirectionUntilHealed(t *testing.T) {
	n, one, two := connect(t)
	n.Cut(1, 2)
	send(t, one)
	send(t, two)
	must(t, receive(one, time.Minute))
	if err := receive(two, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("reading across the cut: %v", err)
	}
	n.Heal()
	must(t, receive(two, time.Minute))
	one.Close()
	if err := receive(two, time.Minute); !errors.Is(err, io.EOF) {
		t.Fatalf("reading after the close: %v", err)
	}
}

func TestResetDropsWhatIsHeld(t *testing.T) {
	n, one, two := connect(t)
	n.Cut(1, 2)
	send(t, one)
	n.Reset(2)
	for _, conn := range []net.Conn{one, two} {
		if err := receive(conn, time.Minute); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("reading after the reset: %v", err)
		}
	}
}
