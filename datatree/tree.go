// Package datatree is ZooKeeper's replicated state: znodes, sessions, ACLs and
// quotas. A [Pending] turns requests into transactions, and a [Tree] applies them.
//
// A Tree has no lock. Calls that change it (Apply, SetConfig, AdvanceTo,
// StartSnapshot, Close and Snapshot.Close) must be exclusive. All others only
// read it, and may run concurrently with each other, with one goroutine that
// uses the Pending, and with one that calls Snapshot.Next.
//
// Every output is a function of the calls made, so a history can be replayed.
package datatree

import (
	"iter"
	"maps"
	"slices"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/protocol"
)

const (
	systemPath = "/zookeeper"
	quotaPath  = "/zookeeper/quota"
)

// Options are the server settings that affect the tree.
type Options struct {
	TTLEnabled, SkipACL, EnforceQuota, NoDigest, NoCloseSessionPaths bool
	// MaxTxnBytes bounds a prepared transaction; a request that needs more fails
	// with ErrBadArguments. Zero means twice protocol.DefaultMaxFrame.
	MaxTxnBytes int
	// ExtraSchemes are the ACL schemes, "sasl" and "x509", that are configured.
	ExtraSchemes   []string
	NoDigestScheme bool
	// SoftQuota, if set, hears the path of each soft quota that a request exceeds.
	SoftQuota func(path string)
}

// A Tree is the state after the last applied transaction.
type Tree struct {
	options    Options
	store      *nodes.Store
	acls       aclTable
	sessions   map[int64]int32
	ephemerals map[int64]*[]nodes.ID
	expiring   expiryQueue // childless TTL nodes and containers that had children
	neverUsed  expiryQueue // containers that never had a child
	quotas     quotaSet
	usageText  []byte
	snapshot   *Snapshot

	zxid           protocol.Zxid
	digest         digester
	dataSize       int64
	ephemeralCount int

	txn     protocol.Txn
	applied Applied
	watcher Watcher // during Apply
}

// New returns a tree that holds only the built-in znodes.
func New(o Options) *Tree {
	t := newBare(o)
	t.addBuiltIns()
	return t
}

func newBare(o Options) *Tree {
	if o.MaxTxnBytes == 0 {
		o.MaxTxnBytes = 2 * protocol.DefaultMaxFrame
	}
	store := nodes.New()
	return &Tree{
		options:    o,
		store:      store,
		acls:       newACLTable(),
		sessions:   map[int64]int32{},
		ephemerals: map[int64]*[]nodes.ID{},
		expiring:   expiryQueue{store: store},
		neverUsed:  expiryQueue{store: store},
		quotas:     quotaSet{},
		digest:     digester{disabled: o.NoDigest},
	}
}

// addBuiltIns adds those that are missing, as some are from old snapshots.
func (t *Tree) addBuiltIns() {
	for _, text := range []string{"", systemPath, quotaPath, protocol.ConfigPath} {
		path := []byte(text)
		if t.store.Find(path) != nodes.None {
			continue
		}
		var m nodes.Meta
		if text == protocol.ConfigPath {
			m.ACL, m.Aversion = t.acls.acquire(worldACL(protocol.PermRead)), -1
		}
		parent, _, name := t.findParent(path)
		if parent != nodes.None {
			t.expectChild(parent)
		}
		t.insert(parent, path, name, []byte{}, &m)
	}
}

func isBuiltIn(path []byte) bool {
	switch string(path) {
	case "/", systemPath, quotaPath, protocol.ConfigPath:
		return true
	}
	return false
}

// Close frees the tree's memory.
func (t *Tree) Close() {
	if t.snapshot != nil {
		t.snapshot.Close()
	}
	t.store.Close()
	t.ephemerals, t.expiring.items, t.neverUsed.items = nil, nil, nil
}

// Zxid returns the highest zxid applied.
func (t *Tree) Zxid() protocol.Zxid { return t.zxid }

// AdvanceTo raises Zxid with no transaction.
func (t *Tree) AdvanceTo(zxid protocol.Zxid) { t.zxid = max(t.zxid, zxid) }

// NewestChange returns the highest zxid in any znode's stat.
func (t *Tree) NewestChange() protocol.Zxid {
	var newest int64
	var m nodes.Meta
	for id := nodes.Root; id < t.store.Limit(); id++ {
		if t.store.Live(id) {
			t.store.ReadMeta(id, &m)
			newest = max(newest, m.Mzxid, m.Pzxid)
		}
	}
	return protocol.Zxid(newest)
}

// Digest returns ZooKeeper's tree digest, or 0 under Options.NoDigest.
func (t *Tree) Digest() uint64 { return t.digest.sum }

// NodeCount counts znodes as ZooKeeper does, with the root twice.
func (t *Tree) NodeCount() int { return t.store.Len() + 1 }

// DataSize returns the total length of all paths and data.
func (t *Tree) DataSize() int64 { return t.dataSize }

// EphemeralCount returns how many znodes belong to sessions.
func (t *Tree) EphemeralCount() int { return t.ephemeralCount }

// SessionCount returns how many sessions are open.
func (t *Tree) SessionCount() int { return len(t.sessions) }

// Session returns the timeout of an open session.
func (t *Tree) Session(id int64) (timeoutMs int32, ok bool) {
	timeoutMs, ok = t.sessions[id]
	return timeoutMs, ok
}

// Sessions yields each open session and its timeout, in order of id.
func (t *Tree) Sessions() iter.Seq2[int64, int32] {
	return func(yield func(int64, int32) bool) {
		for _, id := range slices.Sorted(maps.Keys(t.sessions)) {
			if !yield(id, t.sessions[id]) {
				return
			}
		}
	}
}

// SetConfig overwrites the config znode on this server alone.
func (t *Tree) SetConfig(text []byte, version, nowMs int64) {
	if text == nil {
		text = []byte{} // Curator cannot read null here
	}
	step := protocol.Step{Path: []byte(protocol.ConfigPath), Data: text, Version: configVersion}
	_ = t.setData(&step, &protocol.TxnHeader{Zxid: protocol.Zxid(version), TimeMs: nowMs}, new(protocol.Stat))
}

// Find returns the znode at path. Both "" and "/" are the root.
func (t *Tree) Find(path []byte) (Node, bool) {
	id := t.store.Find(storedPath(path))
	return Node{t, id}, id != nodes.None
}

// Prefetch loads the znodes at paths into the processor's cache, and has no other
// effect. A Find in a large tree mostly waits for memory; called before a run of
// Finds, Prepares or Applies, Prefetch waits once for them all.
func (t *Tree) Prefetch(paths [][]byte, withData bool) { t.store.Prefetch(paths, withData, nil) }

func storedPath(path []byte) []byte {
	if string(path) == "/" {
		return path[:0]
	}
	return path
}

// A Node is a znode. It and its data are valid until the tree next changes.
type Node struct {
	tree *Tree
	id   nodes.ID
}

// Data returns the data, or nil for null.
func (n Node) Data() []byte { return n.tree.store.Data(n.id) }

// Stat returns the metadata as clients see it.
func (n Node) Stat() (stat protocol.Stat) {
	var m nodes.Meta
	n.tree.store.ReadMeta(n.id, &m)
	n.tree.options.fillStat(&stat, &m)
	return stat
}

// ACL returns a list that may be kept, but not changed.
func (n Node) ACL() []protocol.ACL { return n.tree.acls.list(n.tree.store.ACL(n.id)) }

// AppendChildren appends the children's names as a vector.
func (n Node) AppendChildren(b []byte) []byte { return n.tree.store.AppendNames(b, n.id) }

// ChildrenSize returns how many bytes AppendChildren appends.
func (n Node) ChildrenSize() int { return n.tree.store.NamesSize(n.id) }

// Descendants returns how many znodes are below this one.
func (n Node) Descendants() int { return n.tree.store.Descendants(n.id) }
