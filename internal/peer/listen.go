package peer

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/rawsock"
)

// A port is an address to listen on, and what for.
type port struct {
	address  string
	election bool
}

func (n *Network) wantedPorts() (ports []port) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, address := range n.self.Addresses {
		if n.ListenOnAllIPs {
			address.Host = ""
		}
		ports = append(ports, port{address.Election(), true}, port{address.Quorum(), false})
		if n.ObserverMasterPort != 0 && !n.self.Observer {
			ports = append(ports, port{net.JoinHostPort(address.Host, strconv.Itoa(n.ObserverMasterPort)), false})
		}
	}
	return ports
}

// bind makes the listeners match this server's addresses.
func (n *Network) bind() (errs []error) {
	wanted := n.wantedPorts()
	for p, listener := range n.listeners {
		if !slices.Contains(wanted, p) {
			listener.Close()
			delete(n.listeners, p)
		}
	}
	for _, p := range wanted {
		if n.listeners[p] != nil {
			continue
		}
		listener, err := n.Sockets.Listen(p.address)
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot open the peer port %s: %w", p.address, err))
			continue
		}
		n.listeners[p] = listener
		serve := n.serveLearner
		if p.election {
			serve = n.serveVoter
		}
		n.workers.Go(func() {
			unproved := newLobby(n.Log)
			accept.Loop(listener, n.Log, func(conn net.Conn) {
				leaveLobby := unproved.enter(conn)
				n.workers.Go(func() { serve(rawsock.Wrap(conn), leaveLobby) })
			})
		})
	}
	return errs
}

// keepBound owns the listeners until the network closes.
func (n *Network) keepBound(err error) {
	for {
		var retry <-chan time.Time
		if err != nil && n.ctx.Err() == nil {
			retry = time.After(time.Second)
		}
		select {
		case <-retry:
			n.Log.Warn().Err(err).Msg("trying again to listen")
		case <-n.rebind:
		case <-n.ctx.Done():
			for _, listener := range n.listeners {
				listener.Close()
			}
			return
		}
		err = errors.Join(n.bind()...)
	}
}
