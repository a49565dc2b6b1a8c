// Package bench generates load on any ZooKeeper server or ensemble, and checks
// every reply. Create a [Tree], run workloads on it, and remove it.
package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	seeded "math/rand/v2"
	"net"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	maxZnodes = 100_000_000
	// maxPayload leaves room for paths and headers under the default jute.maxbuffer.
	maxPayload  = 1_000_000
	usualListed = 1000
	maxDepth    = 1000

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
	// Depth is how many more levels lie above those znodes.
	Depth int
	// Listed is how many children the listed parent has; 1,000 if it is 0.
	Listed int
	// LogIn, if set, is called on each new connection.
	LogIn func(*client.Conn) error
	// Progress, if set, hears how far a phase is, from 0 to 1.
	Progress func(phase string, fraction float64)

	root  string
	value []byte
	// The children of each directory that may exist.
	dataCreated, listCreated int
}

// Value returns what each znode of that size holds. It does not compress.
func Value(size int) []byte {
	value := make([]byte, size)
	_, _ = seeded.NewChaCha8([32]byte{}).Read(value)
	return value
}

// Root returns the path that Create chose.
func (t *Tree) Root() string { return t.root }

func (t *Tree) listed() int { return cmp.Or(t.Listed, usualListed) }

// dirs returns the directories under the root, parents first.
func (t *Tree) dirs() []string {
	dirs := []string{t.listDir(), t.ephemeralDir()}
	for depth := range t.Depth + 1 {
		dirs = append(dirs, t.dataDirAt(depth))
	}
	return dirs
}

func (t *Tree) dataDirAt(depth int) string { return t.root + "/data" + strings.Repeat("/level", depth) }
func (t *Tree) dataDir() string            { return t.dataDirAt(t.Depth) }
func (t *Tree) listDir() string            { return t.root + "/list" }
func (t *Tree) ephemeralDir() string       { return t.root + "/temp" }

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
	return cmp.Or(checkRange("znodes", t.Znodes, 1, maxZnodes), checkRange("size", t.Size, 0, maxPayload),
		checkRange("depth", t.Depth, 0, maxDepth), checkRange("listed", t.Listed, 0, maxZnodes))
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
	t.value = Value(t.Size)
	if err := t.createDirs(ctx); err != nil {
		return err
	}
	var err error
	t.listCreated, err = t.each(ctx, "creating", t.listed(), func() *request {
		return createRequest(protocol.OpCreate, t.listDir(), nil, protocol.Persistent)
	})
	if err != nil {
		return err
	}
	t.dataCreated, err = t.each(ctx, "creating", t.Znodes, func() *request {
		return createRequest(protocol.OpCreate, t.dataDir(), t.value, protocol.Persistent)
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
	for _, dir := range t.dirs() {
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
	for _, dir := range slices.Backward(append([]string{t.root}, t.dirs()...)) {
		err := do(conns[0], protocol.Op{Code: protocol.OpDelete, Path: []byte(dir), Version: protocol.AnyVersion})
		if err != nil && !errors.Is(err, protocol.ErrNoNode) {
			return err
		}
	}
	return nil
}
