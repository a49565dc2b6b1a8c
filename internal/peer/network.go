// Package peer owns the sockets between servers: the election port, where
// votes travel, and the quorum port, where a learner's link to its leader does.
package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/internal/rawsock"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

// connectTimeout bounds a dial, and an accepted socket's first message.
const connectTimeout = 5 * time.Second

// Handler hears what the other servers say. Its methods are called from many
// goroutines, but in order for any one link.
type Handler interface {
	Vote(from int64, vote quorum.Vote)
	Unreachable(id int64)
	Accepted(*Link)
	// Packets may block, which stops the link from reading. It must not retain their Data.
	Packets(*Link, []quorum.Packet)
	// Snapshot consumes the raw stream that follows a Snap packet.
	Snapshot(link *Link, p quorum.Packet, stream *jute.Decoder) error
	// Progress reports that a long transfer is moving.
	Progress(*Link)
	Closed(*Link, error)
}

// Sockets makes connections and listeners.
type Sockets interface {
	Dial(ctx context.Context, address string) (net.Conn, error)
	Listen(address string) (net.Listener, error)
}

// TCP is the plain Sockets. It resolves a name on every use.
type TCP struct{}

// Dial connects to address.
func (TCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Listen binds address.
func (TCP) Listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

// Options are a network's fixed settings.
type Options struct {
	ID                 int64
	ListenOnAllIPs     bool
	MultiAddress       bool
	ObserverMasterPort int
	// MaxValue bounds any one value in a packet or snapshot.
	MaxValue int
	Sockets  Sockets
	Log      zerolog.Logger
}

// Network is one server's connections to the others. It implements [quorum.Network].
type Network struct {
	Options
	guard   Guard
	handler Handler
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	rebind  nudge.Nudge

	mu     sync.Mutex
	self   membership.Server
	voters map[int64]*correspondent

	listeners    map[port]net.Listener // owned by Start, then by keepBound
	undispatched []*Link               // owned by the caller of Send
}

// New returns a network that has opened nothing yet.
func New(options Options, handler Handler) *Network {
	n := &Network{
		Options: options, handler: handler,
		rebind: nudge.New(), voters: map[int64]*correspondent{}, listeners: map[port]net.Listener{},
	}
	if guarded, ok := options.Sockets.(Guarded); ok {
		n.guard = guarded.Guard
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// Start binds this server's ports. A name that does not resolve yet is retried
// in the background, and so is an interface that is down while another is up.
// Any other failure is returned.
func (n *Network) Start() error {
	errs := n.bind()
	fatal := slices.DeleteFunc(slices.Clone(errs), func(err error) bool {
		_, unresolved := errors.AsType[*net.DNSError](err)
		return unresolved || errors.Is(err, syscall.EADDRNOTAVAIL) && len(n.listeners) > 0
	})
	n.workers.Go(func() { n.keepBound(errors.Join(errs...)) })
	return errors.Join(fatal...)
}

// Close ends every connection and waits for the goroutines. Links that were
// closed before get their short time to finish sending.
func (n *Network) Close() {
	n.cancel()
	n.workers.Wait()
}

// SetServers updates the addresses, and rebinds this server's own if they changed.
func (n *Network) SetServers(servers []membership.Server) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range n.voters {
		c.member = false
	}
	for _, server := range servers {
		if server.ID == n.ID {
			n.self = server
			n.rebind.Send()
			continue
		}
		c := n.correspondent(server.ID)
		c.member, c.addresses = true, electionAddresses(server)
	}
}

func electionAddresses(server membership.Server) (addresses []string) {
	for _, address := range server.Addresses {
		addresses = append(addresses, address.Election())
	}
	return addresses
}

// dial tries all of a server's addresses at once and keeps the first to answer.
func (n *Network) dial(ctx context.Context, addresses []string) (winner net.Conn, address string, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conns, errs := make([]net.Conn, len(addresses)), make([]error, len(addresses))
	var dials sync.WaitGroup
	for i, address := range addresses {
		dials.Go(func() {
			if conns[i], errs[i] = n.Sockets.Dial(ctx, address); errs[i] == nil {
				cancel()
			}
		})
	}
	dials.Wait()
	for i, conn := range conns {
		if errs[i] == nil && winner == nil {
			winner, address = conn, addresses[i]
		} else if errs[i] == nil {
			conn.Close()
		}
	}
	if winner == nil {
		return nil, "", fmt.Errorf("no address answered: %w", errors.Join(errs...))
	}
	return rawsock.Wrap(winner), address, nil
}
