// Package bench generates load on any ZooKeeper server or ensemble, and checks
// every reply. Create a [Tree], run workloads on it, and remove it.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	maxZnodes = 100_000_000
	// maxPayload leaves room for paths and headers under the default jute.maxbuffer.
	maxPayload = 1_000_000
	listSize   = 1000

	bulkConnections = 4
	bulkInFlight    = 256
)

// A Tree is the znodes that workloads use, under a root of their own.
type Tree struct {
	// Servers are host:port addresses, over which connections are spread.
	Servers []string
	Dialer  client.Dialer
	// Znodes is how many znodes hold data, and Size how many bytes each holds.
	Znodes, Size int
	// LogIn, if set, is called on each new connection.
	LogIn func(*client.Conn) error
	// Progress, if set, hears how far a phase is, from 0 to 1.
	Progress func(phase string, fraction float64)

	root  string
	value []byte
	// The children of each directory that may exist.
	dataCreated, listCreated int
}

func (t *Tree) dataDir() string      { return t.root + "/data" }
func (t *Tree) listDir() string      { return t.root + "/list" }
func (t *Tree) ephemeralDir() string { return t.root + "/temp" }

// Validate checks the fields, without touching a server.
func (t *Tree) Validate() error {
	if len(t.Servers) == 0 {
		return errors.New("no server is given")
	}
	for _, addr := range t.Servers {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			return fmt.Errorf("server %q is not host:port", addr)
		}
	}
	if err := checkRange("znodes", t.Znodes, 1, maxZnodes); err != nil {
		return err
	}
	return checkRange("size", t.Size, 0, maxPayload)
}

func checkRange(name string, value, low, high int) error {
	if value < low || value > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, low, high, value)
	}
	return nil
}

// Create makes the znodes. Remove cleans up after a failure too.
func (t *Tree) Create(ctx context.Context) error {
	if err := t.Validate(); err != nil {
		return err
	}
	t.value = make([]byte, t.Size)
	rand.Read(t.value)
	if err := t.createDirs(ctx); err != nil {
		return err
	}
	var err error
	t.listCreated, err = t.each(ctx, "creating", listSize, func() *request {
		return createRequest(t.listDir(), nil, protocol.Persistent)
	})
	if err != nil {
		return err
	}
	t.dataCreated, err = t.each(ctx, "creating", t.Znodes, func() *request {
		return createRequest(t.dataDir(), t.value, protocol.Persistent)
	})
	return err
}

func (t *Tree) createDirs(ctx context.Context) error {
	conns, err := t.connect(ctx, len(t.Servers))
	if err != nil {
		return err
	}
	defer disconnect(conns)
	create := func(path string) error {
		return do(conns[0], protocol.Op{Code: protocol.OpCreate, Path: []byte(path), ACL: openACL()})
	}
	root := "/bench-" + rand.Text()[:8]
	if err := create(root); err != nil {
		return err
	}
	t.root = root
	for _, dir := range []string{t.dataDir(), t.listDir(), t.ephemeralDir()} {
		if err := create(dir); err != nil {
			return err
		}
	}
	return nil
}

// Overwrite sets the data of every znode once.
func (t *Tree) Overwrite(ctx context.Context) error {
	_, err := t.each(ctx, "overwriting", t.Znodes, func() *request { return setRequest(t.dataDir(), t.value) })
	return err
}

// Remove deletes whatever Create made.
func (t *Tree) Remove(ctx context.Context) error {
	if t.root == "" {
		return nil
	}
	if err := t.remove(ctx); err != nil {
		return fmt.Errorf("%s is left on the server: %w", t.root, err)
	}
	t.root = ""
	return nil
}

func (t *Tree) remove(ctx context.Context) error {
	for dir, count := range map[string]int{t.dataDir(): t.dataCreated, t.listDir(): t.listCreated} {
		_, err := t.each(ctx, "removing", count, func() *request {
			r := deleteRequest(dir)
			r.tolerated = protocol.ErrNoNode
			return r
		})
		if err != nil {
			return err
		}
	}
	conns, err := t.connect(ctx, 1)
	if err != nil {
		return err
	}
	defer disconnect(conns)
	for _, dir := range []string{t.dataDir(), t.listDir(), t.ephemeralDir(), t.root} {
		err := do(conns[0], protocol.Op{Code: protocol.OpDelete, Path: []byte(dir), Version: protocol.AnyVersion})
		if err != nil && !errors.Is(err, protocol.ErrNoNode) {
			return err
		}
	}
	return nil
}
