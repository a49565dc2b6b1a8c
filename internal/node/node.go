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
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/session"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/quorum"
)

// ErrData marks a start that failed because of the data directory.
var ErrData = errors.New("cannot use the data directory")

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
}

// A Node is one running server.
type Node struct {
	store   *storage.Store
	replica *replica.Replica
	server  *server.Server
	stop    func() error
}

// Start loads the data directory, opens the ports and joins the ensemble.
func Start(options Options) (*Node, error) {
	cfg, log := options.Config, options.Log
	sockets := cmp.Or[peer.Sockets](options.Sockets, peer.TCP{})
	clock := cmp.Or[replica.Clock](options.Clock, replica.SystemClock{Start: time.Now()})
	store, err := storage.Open(StorageOptions(cfg, options.FS, log))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrData, err)
	}
	n := &Node{store: store}
	n.stop = sync.OnceValue(n.shutDown)
	state := &replica.State{}
	hub := session.NewHub(session.Options{Config: cfg, State: state, Clock: clock, Log: log})
	port := &clientPort{MembersFile: cmp.Or[replica.MembersFile](options.MembersFile, cfg), id: cfg.ServerID, sockets: sockets, log: log}
	n.replica, err = replica.Open(replica.Options{
		Config: cfg, MembersFile: port, Store: store, State: state, Clients: hub,
		Clock: clock, Random: rand.Reader, Limits: options.Limits, Log: log,
	}, sockets)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrData, err), store.Close())
	}
	n.server = server.New(server.Options{Config: cfg, Hub: hub, Replica: n.replica, Log: log})
	port.server, port.named = n.server, port.namedIn(cfg.Members)
	if err = port.listen(cfg.ClientAddress); err == nil {
		err = n.replica.Start()
	}
	if err != nil {
		_ = n.Stop()
		return nil, err
	}
	return n, nil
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
	n.replica.Close()
	return cmp.Or(failure, n.store.Close())
}
