// Package node assembles one running server from a config.
package node

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/internal/tlsconn"
	"github.com/gozk/gozk/quorum"
)

// ErrData marks a start that failed because of the data directory.
var ErrData = errors.New("cannot use the data directory")

// An HTTPError is a start that failed because of the admin or metrics port.
type HTTPError struct{ error }

// A PeerPortError is a start that failed because of the election or quorum port.
type PeerPortError struct{ error }

// Options say how to run a server. The zero value of each is the real thing.
type Options struct {
	Config  *config.Config
	Log     zerolog.Logger
	FS      vfs.FS
	Sockets peer.Sockets
	Clock   replica.Clock
	Limits  quorum.Limits
	// MembersFile records reconfigs in place of the config's own files.
	MembersFile replica.MembersFile
	// A config that needs one of these fails without it. They are handed in so
	// that zktest does not link them.
	Kerberos   sasl.Kerberos
	Revocation tlsconn.Revocation
	// HTTP opens the admin and metrics ports. Without it there are none.
	HTTP func(zk *server.Server, adminTLS, metricsTLS *tlsconn.Endpoint) (stop func(), err error)
}

// A Node is one running server.
type Node struct {
	store   *storage.Store
	replica *replica.Replica
	server  *server.Server
	stop    func() error
	options Options
	prover  sasl.Client
	secure  net.Addr

	stopHTTP func()
}

// Start loads the data directory, opens the ports and joins the ensemble.
func Start(options Options) (*Node, error) {
	cfg, log := options.Config, options.Log
	sockets := cmp.Or[peer.Sockets](options.Sockets, peer.TCP{})
	clock := cmp.Or[replica.Clock](options.Clock, replica.SystemClock{Start: time.Now()})
	security, err := loadSecurity(options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCredentials, err)
	}
	store, err := storage.Open(StorageOptions(cfg, options.FS, log))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrData, err)
	}
	n := &Node{store: store, options: options, prover: security.peers.Prover}
	n.stop = sync.OnceValue(n.shutDown)
	state := &replica.State{}
	hub := session.NewHub(session.Options{Config: cfg, State: state, Clock: clock, Log: log, SASL: security.clientSASL, SASLNames: security.names})
	port := &clientPort{MembersFile: cmp.Or[replica.MembersFile](options.MembersFile, cfg), id: cfg.ServerID, sockets: sockets, log: log}
	n.replica, err = replica.Open(replica.Options{
		Config: cfg, MembersFile: port, Store: store, State: state, Clients: hub,
		Clock: clock, Random: rand.Reader, Limits: options.Limits, Log: log,
	}, peer.Guarded{Sockets: sockets, Guard: security.peers})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrData, err), store.Close())
	}
	n.server = server.New(server.Options{Config: cfg, Hub: hub, Replica: n.replica, TLS: security.clientTLS, Log: log})
	port.server, port.named = n.server, port.namedIn(cfg.Members)
	n.audit("serverStart")
	if err = errors.Join(port.listen(cfg.ClientAddress), n.listenSecurely(sockets)); err == nil && options.HTTP != nil {
		if n.stopHTTP, err = options.HTTP(n.server, security.adminTLS, security.metricsTLS); err != nil {
			err = HTTPError{err}
		}
	}
	if err == nil {
		if err = n.replica.Start(); errors.As(err, new(*net.OpError)) {
			err = PeerPortError{err}
		}
	}
	if err != nil {
		_ = n.Stop()
		return nil, err
	}
	return n, nil
}

func (n *Node) listenSecurely(sockets peer.Sockets) error {
	address := n.options.Config.SecureClientAddress
	if address == "" {
		return nil
	}
	listener, err := sockets.Listen(address)
	if err != nil {
		return fmt.Errorf("cannot open the secure client port %s: %w", address, err)
	}
	n.secure = listener.Addr()
	n.server.ServeSecure(listener)
	return nil
}

func (n *Node) audit(operation string) {
	if n.options.Config.Audit {
		session.Audit(n.options.Log, operation).Msg("audit")
	}
}

// StorageOptions returns the store's share of a config.
func StorageOptions(cfg *config.Config, fs vfs.FS, log zerolog.Logger) storage.Options {
	purge := storage.PurgeAll
	if cfg.PurgeInterval < 0 {
		purge = storage.PurgeOwn
	} else if cfg.PurgeInterval == 0 {
		purge = storage.PurgeNever
	}
	return storage.Options{
		FS: fs, DataDir: cfg.DataDir, LogDir: cfg.DataLogDir, Compression: cfg.SnapshotCompression,
		PreAllocBytes: cfg.PreAllocSize, NoSync: !cfg.ForceSync, NoDigest: !cfg.Digest,
		TrustEmpty: cfg.TrustEmptySnapshot, MaxRecordBytes: cfg.MaxTxn,
		RetainCount: cfg.SnapRetainCount, Purge: purge, Log: log,
	}
}

// Addr returns the address for clients, or nil if there is none.
func (n *Node) Addr() net.Addr { return n.server.Addr() }

// SecureAddr returns the address that takes only TLS, or nil if there is none.
func (n *Node) SecureAddr() net.Addr { return n.secure }

// Status reports on the server. It must not be stopped.
func (n *Node) Status() replica.Status { return n.replica.Status() }

// Done is closed when the server has failed or stopped. Stop returns the cause.
func (n *Node) Done() <-chan struct{} { return n.replica.Done() }

// Stop shuts the server down cleanly. It may be called again.
func (n *Node) Stop() error { return n.stop() }

func (n *Node) shutDown() error {
	n.server.StopAccepting()
	failure := n.replica.Stop()
	n.server.Close()
	if n.stopHTTP != nil {
		n.stopHTTP()
	}
	n.replica.Close()
	if n.prover != nil {
		n.prover.Close()
	}
	n.audit("serverStop")
	return cmp.Or(failure, n.store.Close())
}
