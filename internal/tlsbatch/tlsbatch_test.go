package tlsbatch_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/bufpool"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/internal/tlsbatch"
)

// A heldConn keeps what is written, once holding.
type heldConn struct {
	net.Conn
	holding bool
	held    []byte
}

func (c *heldConn) Write(b []byte) (int, error) {
	if !c.holding {
		return c.Conn.Write(b)
	}
	c.held = append(c.held, b...)
	return len(b), nil
}

// arrive makes each message a record, and delivers them all in pieces of the sizes given.
func arrive(t *testing.T, messages [][]byte, pieceSize func() int) *tlsbatch.Conn {
	ca := testca.New(t)
	near, far := net.Pipe()
	wire := &heldConn{Conn: far}
	own, _ := ca.Client(ca.Issue("localhost")).GetClientCertificate(nil)
	sender := tlsbatch.New(tls.Server, wire, &tls.Config{Certificates: []tls.Certificate{*own}, SessionTicketsDisabled: true}, new(bufpool.Pool))
	var sending errgroup.Group
	sending.Go(func() error {
		defer far.Close()
		err := sender.Handshake()
		wire.holding = true
		for _, message := range messages {
			if err == nil {
				_, err = sender.Write(message)
			}
		}
		for rest := bytes.NewBuffer(wire.held); rest.Len() > 0 && err == nil; {
			_, err = far.Write(rest.Next(pieceSize()))
		}
		return err
	})
	t.Cleanup(func() {
		if err := errors.Join(near.Close(), sending.Wait()); err != nil {
			t.Error(err)
		}
	})
	settings := ca.Client(nil)
	settings.ServerName = "127.0.0.1"
	return tlsbatch.New(tls.Client, near, settings, new(bufpool.Pool))
}

func TestOneReadTakesEveryRecordThatHasArrived(t *testing.T) {
	conn := arrive(t, bytes.Fields([]byte("one two three")), func() int { return 1 << 20 })
	b := make([]byte, bufpool.Large)
	if n, err := conn.Read(b); string(b[:n]) != "onetwothree" || err != nil {
		t.Fatalf("read %q, %v", b[:n], err)
	}
}

func TestAnyCutsAndBuffersGiveTheSameBytes(t *testing.T) {
	for seed := range uint64(10) {
		random, cuts := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
		var messages [][]byte
		for i := range 50 {
			messages = append(messages, bytes.Repeat([]byte{byte(i)}, 1+random.IntN(1<<random.IntN(19))))
		}
		conn := arrive(t, messages, func() int { return 1 + cuts.IntN(1<<cuts.IntN(18)) })
		var got []byte
		b := make([]byte, 1<<17)
		for {
			n, err := conn.Read(b[:1<<random.IntN(18)])
			if got = append(got, b[:n]...); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(got, bytes.Join(messages, nil)) {
			t.Fatalf("seed %d: the bytes differ", seed)
		}
	}
}
