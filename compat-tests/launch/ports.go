package launch

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

const host = "127.0.0.1"

// The blocks end below the ephemeral range of Linux, macOS and Windows, so no
// outgoing connection takes the port of a member that is down.
const (
	firstPort  = 12000
	blockSize  = 8
	blockCount = 2000
)

// Ports are a member's own until its ensemble is closed.
type Ports struct {
	Client, Quorum, Election int
	// Spare ones are for Lines such as observerMasterPort.
	Spare [4]int
}

func loopback(port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// reservePorts claims a block by listening on its first port. That keeps other
// users of this package away, in any process, and ends when the process does.
func reservePorts() (ports Ports, guard io.Closer, err error) {
	for _, block := range rand.Perm(blockCount) {
		p := firstPort + block*blockSize
		if guard, err = claimBlock(p); err == nil {
			return Ports{p + 1, p + 2, p + 3, [4]int{p + 4, p + 5, p + 6, p + 7}}, guard, nil
		}
	}
	return Ports{}, nil, fmt.Errorf("no free block of ports: %w", err)
}

func claimBlock(first int) (io.Closer, error) {
	guard, err := net.Listen("tcp", loopback(first))
	if err != nil {
		return nil, err
	}
	for port := first + 1; port < first+blockSize; port++ {
		probe, err := net.Listen("tcp", loopback(port))
		if err != nil {
			guard.Close()
			return nil, err
		}
		probe.Close()
	}
	return guard, nil
}
