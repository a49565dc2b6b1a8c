package datatree_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const session = 0x100_0000_0001

var (
	openACL = protocol.AppendACL(nil, protocol.OpenACL())
	alice   = protocol.Identity{Scheme: "digest", ID: "alice:hash"}
	local   = protocol.Identity{Scheme: "ip", ID: "127.0.0.1"}
)

func entry(perms protocol.Perms, scheme, id string) protocol.ACL {
	return protocol.ACL{Perms: perms, Identity: protocol.Identity{Scheme: scheme, ID: id}}
}

func encodeACL(list ...protocol.ACL) []byte { return protocol.AppendACL(nil, list) }

func create(path, data string, mode protocol.CreateMode) protocol.Op {
	op := protocol.Op{Code: protocol.OpCreate, Path: []byte(path), Data: []byte(data), ACL: openACL, Mode: mode}
	if mode == protocol.Container {
		op.Code = protocol.OpCreateContainer
	}
	return op
}

func createTTL(path string, mode protocol.CreateMode, ttl int64) protocol.Op {
	return protocol.Op{Code: protocol.OpCreateTTL, Path: []byte(path), ACL: openACL, Mode: mode, TTL: ttl}
}

func withACL(op protocol.Op, list ...protocol.ACL) protocol.Op {
	op.ACL = encodeACL(list...)
	return op
}

func versioned(code protocol.Opcode, path string, version int32) protocol.Op {
	return protocol.Op{Code: code, Path: []byte(path), ACL: openACL, Version: version}
}

func remove(path string) protocol.Op { return versioned(protocol.OpDelete, path, protocol.AnyVersion) }

func set(path, data string) protocol.Op {
	return protocol.Op{Code: protocol.OpSetData, Path: []byte(path), Data: []byte(data), Version: protocol.AnyVersion}
}

func request(kind protocol.Opcode, body []byte) datatree.Request {
	return datatree.Request{TxnHeader: protocol.TxnHeader{Session: session, Type: kind}, Body: body}
}

func single(op protocol.Op) datatree.Request { return request(op.Code, op.Append(nil)) }

func multi(ops ...protocol.Op) datatree.Request {
	return request(protocol.OpMulti, protocol.AppendMulti(nil, ops))
}

// A leader is a tree with its pending view. Its clock shows the zxid.
type leader struct {
	*datatree.Tree
	t       testing.TB
	pending *datatree.Pending
	zxid    protocol.Zxid
	events  []string
}

func newLeader(t testing.TB, o datatree.Options) *leader { return lead(t, datatree.New(o)) }

func lead(t testing.TB, tree *datatree.Tree) *leader {
	t.Cleanup(tree.Close)
	return &leader{Tree: tree, t: t, pending: datatree.NewPending(tree), zxid: tree.Zxid()}
}

func (l *leader) Changed(event protocol.EventType, path []byte, acl []protocol.ACL) {
	l.events = append(l.events, fmt.Sprintf("%d %s %d", event, path, acl[0].Perms))
}

func (l *leader) prepare(r datatree.Request) []byte {
	l.zxid++
	r.Zxid, r.TimeMs = l.zxid, int64(l.zxid)
	return l.pending.Prepare(nil, &r)
}

func (l *leader) apply(txn []byte) *datatree.Applied {
	l.t.Helper()
	l.events = nil
	applied, err := l.Apply(txn, l)
	if err != nil {
		l.t.Fatal(err)
	}
	if applied.Diverged {
		l.t.Fatalf("the digest differs after %+v", applied)
	}
	l.pending.Applied(applied.Zxid)
	return applied
}

func (l *leader) submit(r datatree.Request) *datatree.Applied {
	l.t.Helper()
	return l.apply(l.prepare(r))
}

func (l *leader) must(ops ...protocol.Op) {
	l.t.Helper()
	for _, op := range ops {
		if code := l.submit(single(op)).Code; code != protocol.OK {
			l.t.Fatalf("opcode %d on %.100s: %v", op.Code, op.Path, code)
		}
	}
}

func (l *leader) node(path string) datatree.Node {
	l.t.Helper()
	node, ok := l.Find([]byte(path))
	if !ok {
		l.t.Fatalf("%s is missing", path)
	}
	return node
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func equalLists[T comparable](t testing.TB, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

func childrenOf(t testing.TB, node datatree.Node) (names []string) {
	encoded := node.AppendChildren(nil)
	equal(t, "size of the children", node.ChildrenSize(), len(encoded))
	d := jute.NewDecoder(encoded)
	for _, name := range d.Buffers() {
		names = append(names, string(name))
	}
	return sorted(names)
}

// dump describes all that can be seen of a tree, in an order that ignores its history.
func dump(t testing.TB, tree *datatree.Tree) string {
	var out strings.Builder
	fmt.Fprintln(&out, tree.Zxid(), tree.Digest(), tree.NodeCount(), tree.DataSize(), tree.EphemeralCount())
	fmt.Fprintln(&out, sorted(tree.Expired(int64(tree.Zxid()), 20, 1000)))
	for id, timeout := range tree.Sessions() {
		fmt.Fprintln(&out, id, timeout, slices.Sorted(tree.Ephemerals(id)))
	}
	for paths := []string{""}; len(paths) > 0; paths = paths[1:] {
		node, ok := tree.Find([]byte(paths[0]))
		equal(t, "finding the child "+paths[0], ok, true)
		fmt.Fprintf(&out, "%s %q %v %v %v %d\n", paths[0], node.Data(), node.Data() == nil, node.Stat(), node.ACL(), node.Descendants())
		for _, name := range childrenOf(t, node) {
			paths = append(paths, paths[0]+"/"+name)
		}
	}
	return out.String()
}

func snapshotOf(tree *datatree.Tree) (b []byte) {
	snapshot := tree.StartSnapshot()
	defer snapshot.Close()
	for done := false; !done; {
		b, done = snapshot.Next(b)
	}
	return b
}

func load(t testing.TB, snapshot []byte, zxid protocol.Zxid, o datatree.Options) *datatree.Tree {
	t.Helper()
	d := jute.NewStreamDecoder(bytes.NewReader(snapshot), 1<<22)
	tree, err := datatree.Load(d, zxid, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.Close)
	equal(t, "bytes consumed", d.Offset(), int64(len(snapshot)))
	return tree
}

// A workload makes random requests over so few paths that they often collide.
type workload struct {
	*rand.Rand
	// faulty adds malformed requests and ACLs that refuse.
	faulty bool
}

func newWorkload(seed int, faulty bool) workload {
	return workload{rand.New(rand.NewPCG(uint64(seed), 0)), faulty}
}

func pick[T any](w workload, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w workload) path() []byte {
	if w.faulty && w.IntN(10) == 0 {
		return []byte(pick(w, "", "/", "a", "a/b", "/a/", "//a", "/a/.", "/a\x00", "/a\x01", "/é", "/zookeeper", "/zookeeper/config"))
	}
	var path []byte
	for range 1 + w.IntN(3) {
		path = append(path, pick(w, "/a", "/b", "/cc")...)
	}
	if w.IntN(10) == 0 {
		path = fmt.Appendf(path, "%010d", w.IntN(5))
	}
	return path
}

func (w workload) acl() []byte {
	switch {
	case w.IntN(3) > 0:
		return openACL
	case !w.faulty:
		return encodeACL(entry(protocol.Perms(w.IntN(4)), "ip", "10.0.0.0/8"), protocol.OpenACL()[0])
	}
	list := make([]protocol.ACL, w.IntN(4))
	for i := range list {
		who := pick(w, alice, alice, local, protocol.Identity{Scheme: "auth"}, protocol.OpenACL()[0].Identity,
			protocol.Identity{Scheme: pick(w, "ip", "digest", "world", "other"), ID: pick(w, "a", "a:", "a:b", "::1/9", "127.0.0.0/8")})
		list[i] = protocol.ACL{Perms: pick(w, protocol.PermAll, protocol.PermAdmin, protocol.Perms(w.IntN(16))|protocol.PermAdmin), Identity: who}
	}
	return encodeACL(list...)
}

func (w workload) op(kinds ...protocol.Opcode) protocol.Op {
	op := protocol.Op{Code: pick(w, kinds...), Path: w.path(), ACL: w.acl(), Version: pick[int32](w, -1, -1, -1, 0, 1)}
	if w.IntN(8) > 0 {
		op.Data = bytes.Repeat([]byte{byte('a' + w.IntN(26))}, w.IntN(1<<w.IntN(9)))
	}
	if op.Code == protocol.OpCreate {
		op.Mode = pick[protocol.CreateMode](w, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 4, 5, 6)
		if op.Code = pick(w, protocol.OpCreate, protocol.OpCreate2); op.Mode.IsTTL() {
			op.Code, op.TTL = protocol.OpCreateTTL, 1+w.Int64N(50)
		} else if op.Mode == protocol.Container {
			op.Code = protocol.OpCreateContainer
		}
		if w.faulty && w.IntN(8) == 0 {
			op.Mode, op.TTL = protocol.CreateMode(w.IntN(8)), pick[int64](w, 0, 5, 1<<40)
		}
	}
	return op
}

func (w workload) request() (r datatree.Request) {
	kinds := []protocol.Opcode{protocol.OpCreate, protocol.OpCreate, protocol.OpDelete, protocol.OpDelete, protocol.OpSetData}
	switch n := w.IntN(40); {
	case n == 0:
		r = request(protocol.OpCloseSession, nil)
	case n == 1:
		r = request(protocol.OpCreateSession, jute.AppendInt32(nil, w.Int32N(9000)))
	case n < 4:
		r = request(protocol.OpDeleteContainer, w.path())
	case n < 14:
		ops := make([]protocol.Op, w.IntN(4))
		for i := range ops {
			ops[i] = w.op(append(kinds, protocol.OpCheck)...)
		}
		r = multi(ops...)
	default:
		r = single(w.op(append(kinds, protocol.OpSetACL)...))
	}
	if w.faulty && w.IntN(50) == 0 {
		r.Body = r.Body[:len(r.Body)/2]
	}
	r.Session += w.Int64N(3)
	r.Who, r.KeepCreate2 = []protocol.Identity{local, alice}[:1+w.IntN(2)], true
	return r
}
