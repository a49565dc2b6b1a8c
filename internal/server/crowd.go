package server

import (
	"runtime"
	"sync"
)

// Goroutines run in the order that they start. Ten thousand started at once
// would hold up every other client until the last had run.

// crowdStep senders are started before others get a turn.
const crowdStep = 32

// A crowd waits for FlushInTurn. Commits add to it, so it does not share the
// server's lock, which a status report holds while it visits every socket.
type crowd struct {
	mu               sync.Mutex
	waiting          []*socket
	serving, stopped bool
}

// FlushInTurn is Flush for one of a crowd.
func (k *socket) FlushInTurn() {
	c := &k.server.crowd
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		k.Flush()
	} else if c.waiting = append(c.waiting, k); !c.serving {
		c.serving = true
		k.server.workers.Go(c.serve)
	}
}

func (c *crowd) serve() {
	for sockets := c.take(); len(sockets) > 0; sockets = c.take() {
		for i, k := range sockets {
			if k.Flush(); i%crowdStep == crowdStep-1 {
				runtime.Gosched()
			}
		}
	}
}

func (c *crowd) take() (sockets []*socket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sockets, c.waiting, c.serving = c.waiting, nil, len(c.waiting) > 0
	return sockets
}

// stop keeps the crowd from starting a goroutine that the server would not wait for.
func (c *crowd) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
}

// closeInTurn closes one connection at a time. Hearing that one has ended costs
// far less than closing it, and others' requests are heard only after that.
func (k *socket) closeInTurn(cause error) {
	k.server.closingTurn.Lock()
	defer k.server.closingTurn.Unlock()
	k.session.Close(cause)
	runtime.Gosched() // to the sender, which closes the socket
}
