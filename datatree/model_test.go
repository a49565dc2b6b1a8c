package datatree_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A model is the plainest tree that can answer well-formed, permitted requests.
type model map[string]modelNode

type modelNode struct {
	protocol.Stat // as stored
	data, acl     []byte
	ttl           int64
	container     bool
}

func parentPath(path string) string { return path[:strings.LastIndexByte(path, '/')] }

func (m model) below(top string) (children []string, descendants int) {
	for path := range m {
		if rest, ok := strings.CutPrefix(path, top+"/"); ok {
			if descendants++; !strings.Contains(rest, "/") {
				children = append(children, rest)
			}
		}
	}
	return sorted(children), descendants
}

func (m model) childless(path string) bool {
	_, descendants := m.below(path)
	return descendants == 0
}

func (m model) drop(path string, h protocol.TxnHeader) {
	parent := m[parentPath(path)]
	parent.Pzxid = h.Zxid
	m[parentPath(path)] = parent
	delete(m, path)
}

func (m model) create(op protocol.Op, h protocol.TxnHeader) protocol.Code {
	path := string(op.Path)
	parent, ok := m[parentPath(path)]
	if !ok {
		return protocol.ErrNoNode
	}
	if op.Mode.IsSequential() {
		path += fmt.Sprintf("%010d", parent.Cversion)
	}
	if _, ok := m[path]; ok {
		return protocol.ErrNodeExists
	}
	if parent.EphemeralOwner != 0 {
		return protocol.ErrNoChildrenForEphemerals
	}
	n := modelNode{data: op.Data, acl: op.ACL, ttl: max(op.TTL, 0), container: op.Mode == protocol.Container}
	n.Stat = protocol.Stat{Czxid: h.Zxid, Mzxid: h.Zxid, Pzxid: h.Zxid, Ctime: h.TimeMs, Mtime: h.TimeMs}
	if op.Mode.IsEphemeral() {
		n.EphemeralOwner = h.Session
	}
	parent.Cversion, parent.Pzxid = parent.Cversion+1, h.Zxid
	m[path], m[parentPath(path)] = n, parent
	return protocol.OK
}

func (m model) do(op protocol.Op, h protocol.TxnHeader) protocol.Code {
	if op.Code.IsCreate() {
		return m.create(op, h)
	}
	path := string(op.Path)
	n, ok := m[path]
	version := n.Version
	if op.Code == protocol.OpSetACL {
		version = n.Aversion
	}
	switch {
	case !ok:
		return protocol.ErrNoNode
	case op.Version != -1 && op.Version != version:
		return protocol.ErrBadVersion
	case op.Code == protocol.OpSetData:
		n.data, n.Version, n.Mzxid, n.Mtime = op.Data, n.Version+1, h.Zxid, h.TimeMs
		m[path] = n
	case op.Code == protocol.OpSetACL:
		n.acl, n.Aversion = op.ACL, n.Aversion+1
		m[path] = n
	case op.Code == protocol.OpCheck:
	case !m.childless(path):
		return protocol.ErrNotEmpty
	case op.Code == protocol.OpDeleteContainer && !n.container && (n.ttl == 0 || h.TimeMs-n.Mtime <= n.ttl):
		return protocol.ErrBadVersion
	default:
		m.drop(path, h)
	}
	return protocol.OK
}

// submit returns the model after r, and the first failure.
func (m model) submit(r datatree.Request) (model, protocol.Code) {
	after := maps.Clone(m)
	var ops []protocol.Op
	switch r.Type {
	case protocol.OpCreateSession:
	case protocol.OpCloseSession:
		for path, n := range m {
			if n.EphemeralOwner == r.Session {
				after.drop(path, r.TxnHeader)
			}
		}
	case protocol.OpDeleteContainer:
		ops = []protocol.Op{versioned(r.Type, string(r.Body), -1)}
	case protocol.OpMulti:
		ops, _ = protocol.DecodeMulti(nil, r.Body, r.Type)
	default:
		d := jute.NewDecoder(r.Body)
		ops = make([]protocol.Op, 1)
		ops[0].Decode(&d, r.Type)
	}
	for _, op := range ops {
		if code := after.do(op, r.TxnHeader); code != protocol.OK {
			return m, code
		}
	}
	return after, protocol.OK
}

func (n modelNode) checksum(path string) uint64 {
	owner := n.EphemeralOwner
	if n.container {
		owner = math.MinInt64
	} else if n.ttl > 0 {
		owner = -1<<56 | n.ttl
	}
	b := append([]byte(path), n.data...)
	for _, field := range []any{n.Czxid, n.Mzxid, n.Pzxid, n.Ctime, n.Mtime, n.Version, n.Cversion, n.Aversion, owner} {
		b, _ = binary.Append(b, binary.BigEndian, field)
	}
	return uint64(crc32.ChecksumIEEE(b))
}

func (m model) compare(t *testing.T, l *leader) {
	const neverUsedMs = 15
	var digest uint64
	var size int64
	var expired []string
	owned := map[int64][]string{}
	now := int64(l.zxid)
	for path, n := range m {
		children, descendants := m.below(path)
		stat, node := n.Stat, l.node(path)
		stat.NumChildren, stat.DataLength = int32(len(children)), int32(len(n.data))
		stat.Cversion = 2*n.Cversion - stat.NumChildren
		equal(t, "stat of "+path, node.Stat(), stat)
		equal(t, "data of "+path, string(node.Data()), string(n.data))
		equal(t, "null data of "+path, node.Data() == nil, n.data == nil)
		equal(t, "ACL of "+path, bytes.Equal(encodeACL(node.ACL()...), n.acl), true)
		equal(t, "descendants of "+path, node.Descendants(), descendants)
		equalLists(t, "children of "+path, childrenOf(t, node), children)
		if !strings.HasPrefix(path, "/zookeeper/") {
			digest += n.checksum(path)
		}
		size += int64(len(path) + len(n.data))
		owned[n.EphemeralOwner] = append(owned[n.EphemeralOwner], path)
		if age := now - n.Mtime; descendants == 0 && (n.ttl > 0 && age > n.ttl || n.container && (n.Cversion > 0 || age > neverUsedMs)) {
			expired = append(expired, path)
		}
	}
	equal(t, "digest", l.Digest(), digest)
	equal(t, "data size", l.DataSize(), size)
	equal(t, "node count", l.NodeCount(), len(m)+1)
	equal(t, "ephemeral count", l.EphemeralCount(), len(m)-len(owned[0]))
	equalLists(t, "expired", sorted(l.Expired(now, neverUsedMs, 1000)), sorted(expired))
	for id := int64(session); id < session+3; id++ {
		equalLists(t, "ephemerals", slices.Sorted(l.Ephemerals(id)), sorted(owned[id]))
	}
}

func TestTreeAgreesWithModel(t *testing.T) {
	for seed := range 20 {
		w, l := newWorkload(seed, false), newLeader(t, withTTL)
		builtIn := modelNode{data: []byte{}, acl: openACL}
		m := model{"": builtIn, "/zookeeper": builtIn, "/zookeeper/quota": builtIn}
		builtIn.Aversion, builtIn.acl = -1, encodeACL(entry(protocol.PermRead, "world", "anyone"))
		m[protocol.ConfigPath] = builtIn
		for i := range 500 {
			if i%10 == 0 {
				m.compare(t, l)
			}
			r := w.request()
			applied := l.submit(r)
			got := applied.Code
			for _, result := range applied.Results {
				if got == protocol.OK {
					got = result.Code
				}
			}
			r.Zxid, r.TimeMs = applied.Zxid, applied.TimeMs
			var want protocol.Code
			m, want = m.submit(r)
			equal(t, fmt.Sprintf("seed %d, request %d", seed, i), got, want)
		}
	}
}
