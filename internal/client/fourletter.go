package client

import (
	"context"
	"io"
	"time"
)

// FourLetterWord sends a command such as "srvr" and returns the whole answer.
// It gives up after five seconds.
func FourLetterWord(addr, word string) (string, error) {
	return FourLetterWordTimeout(addr, word, 5*time.Second)
}

// FourLetterWordTimeout is FourLetterWord with a time limit of the caller's.
func FourLetterWordTimeout(addr, word string, timeout time.Duration) (string, error) {
	return Dialer{}.FourLetterWord(addr, word, timeout)
}

// FourLetterWord is [FourLetterWordTimeout] by way of d.
func (d Dialer) FourLetterWord(addr, word string, timeout time.Duration) (string, error) {
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	socket, err := d.open(ctx, addr)
	if err != nil {
		return "", err
	}
	defer socket.Close()
	if err := socket.SetDeadline(deadline); err != nil {
		return "", err
	}
	if _, err := io.WriteString(socket, word); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(io.LimitReader(socket, maxFrame))
	return string(answer), err
}
