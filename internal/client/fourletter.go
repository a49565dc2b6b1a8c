package client

import (
	"io"
	"net"
	"time"
)

// FourLetterWord sends a command such as "srvr" and returns the whole answer.
// It gives up after five seconds.
func FourLetterWord(addr, word string) (string, error) {
	deadline := time.Now().Add(5 * time.Second)
	dialer := net.Dialer{Deadline: deadline}
	socket, err := dialer.Dial("tcp", addr)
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
