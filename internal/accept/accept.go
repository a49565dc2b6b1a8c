// Package accept runs a listener's accept loop.
package accept

import (
	"errors"
	"net"
	"time"

	"github.com/rs/zerolog"
)

// Loop passes each connection to handle until the listener is closed. It
// outlasts other errors, such as running out of file descriptors.
func Loop(listener net.Listener, log zerolog.Logger, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			handle(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			log.Error().Err(err).Msg("cannot accept a connection")
			time.Sleep(100 * time.Millisecond)
		}
	}
}
