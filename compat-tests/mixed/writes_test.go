//go:build interop

package mixed

import (
	"fmt"
	"reflect"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func (s *session) equal(what string, got, want any) {
	s.c.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.c.t.Fatalf("%v: %s: got %v, want %v", s.on, what, got, want)
	}
}

// tryWrites sends every kind of write through a member.
func (c *cluster) tryWrites(m *launch.Member) {
	s := c.connect(m)
	root := s.do(create("/writes-", protocol.PersistentSequential)).Text()
	s.trySingleWrites(root)
	s.tryFailedWrites(root)
	s.tryMulti(root)
	s.tryOrder(root)
	s.tryIdentities(root)
	s.tryReaping(root)
	s.end()
}

func (s *session) trySingleWrites(root string) {
	s.equal("sequential name", s.do(create(root+"/s", protocol.PersistentSequential)).Text(), root+"/s0000000000")
	s.equal("ephemeral sequential name", s.do(create(root+"/e", protocol.EphemeralSequential)).Text(), root+"/e0000000001")
	reply := s.do(as(protocol.OpCreate2, create(root+"/ephemeral", protocol.Ephemeral)))
	s.equal("created path", reply.Text(), root+"/ephemeral")
	s.equal("owner", protocol.DecodeStat(reply).EphemeralOwner, s.Session.Session)

	lasting := as(protocol.OpCreateTTL, create(root+"/ttl", protocol.PersistentTTL))
	lasting.TTL = time.Hour.Milliseconds()
	s.do(lasting)
	s.do(as(protocol.OpCreateContainer, create(root+"/container", protocol.Container)))
	s.do(create(root+"/container/child", protocol.Persistent))

	s.equal("version", protocol.DecodeStat(s.do(set(root, string(make([]byte, 1_000_000))))).Version, int32(1))
	s.equal("version", protocol.DecodeStat(s.do(atVersion(1, set(root, "")))).Version, int32(2))
	s.equal("ACL version", protocol.DecodeStat(s.do(as(protocol.OpSetACL, create(root, 0)))).Aversion, int32(1))
	s.do(atVersion(0, on(protocol.OpDelete, root+"/s0000000000")))
}

func (s *session) tryFailedWrites(root string) {
	s.want(protocol.ErrNodeExists, create(root, protocol.Persistent))
	s.want(protocol.ErrNoNode, set(root+"/missing", ""))
	s.want(protocol.ErrBadVersion, atVersion(99, set(root, "")))
	s.want(protocol.ErrNotEmpty, on(protocol.OpDelete, root))
	s.want(protocol.ErrNoChildrenForEphemerals, create(root+"/ephemeral/child", protocol.Persistent))
	s.want(protocol.ErrBadArguments, create("relative", protocol.Persistent))
	s.want(protocol.ErrInvalidACL, withACL(create(root+"/invalid", protocol.Persistent), "auth", ""))
}

// multi returns each operation's code.
func (s *session) multi(ops ...protocol.Op) (codes []protocol.Code) {
	s.c.t.Helper()
	d := s.call(protocol.OK, protocol.OpMulti, protocol.AppendMulti(nil, ops))
	for kind, more := protocol.DecodeMultiHeader(d); more; kind, more = protocol.DecodeMultiHeader(d) {
		code := protocol.OK
		if kind != protocol.OpError && s.c.version == launch.ApacheLatest {
			s.equal("kind of result", kind, ops[len(codes)].Code)
		}
		if kind.IsCreate() {
			d.Text()
		}
		switch kind {
		case protocol.OpError:
			code = protocol.Code(d.Int32())
		case protocol.OpSetData, protocol.OpCreate2:
			protocol.DecodeStat(d)
		}
		codes = append(codes, code)
	}
	s.c.must(d.Err())
	return codes
}

func (s *session) tryMulti(root string) {
	a, b := root+"/a", root+"/b"
	// Apache 3.6 cannot apply a create2 inside a multi. Only gozk spares it one.
	last := create(root+"/c", protocol.Persistent)
	if c := s.c; c.version != launch.Apache36 || s.on.Program == c.gozk && c.leader().Program == c.gozk {
		last.Code = protocol.OpCreate2
	}
	s.equal("multi", s.multi(
		create(a, protocol.Persistent), set(a, "1"), atVersion(1, on(protocol.OpCheck, a)),
		create(a+"/e", protocol.EphemeralSequential), create(b, protocol.Persistent), on(protocol.OpDelete, b), last,
	), make([]protocol.Code, 7))
	s.do(on(protocol.OpExists, root+"/c"))

	s.equal("failed multi", s.multi(create(b, protocol.Persistent), atVersion(0, on(protocol.OpCheck, a)), set(a, "2")),
		[]protocol.Code{protocol.OK, protocol.ErrBadVersion, protocol.ErrRuntimeInconsistency})
	s.want(protocol.ErrNoNode, on(protocol.OpExists, b))
	s.equal("empty multi", len(s.multi()), 0)
}

// tryOrder mixes in one pipeline the requests that take different ways through
// an ensemble.
func (s *session) tryOrder(root string) {
	var ops []protocol.Op
	for i := range 50 {
		ops = append(ops, set(root, fmt.Sprint(i)), on(protocol.OpSync, root), create(root, protocol.Persistent), on(protocol.OpGetData, root))
	}
	for i, reply := range s.pipeline(ops) {
		s.equal("code", reply.Code, [...]protocol.Code{2: protocol.ErrNodeExists, 3: protocol.OK}[i%4])
		if d := jute.NewDecoder(reply.Body); i%4 == 3 {
			s.equal("data read after its write", d.Text(), fmt.Sprint(i/4))
		}
	}
}

func withACL(op protocol.Op, scheme, id string) protocol.Op {
	op.ACL = protocol.AppendACL(nil, []protocol.ACL{{Perms: protocol.PermAll, Identity: protocol.Identity{Scheme: scheme, ID: id}}})
	return op
}

// tryIdentities needs the leader to know who a client of another server is.
func (s *session) tryIdentities(root string) {
	const alice = "alice:wonder"
	s.do(withACL(create(root+"/here", protocol.Persistent), "ip", "127.0.0.1"))
	s.do(set(root+"/here", ""))
	s.do(withACL(create(root+"/there", protocol.Persistent), "ip", "192.0.2.1"))
	s.want(protocol.ErrNoAuth, set(root+"/there", ""))

	s.do(withACL(create(root+"/hers", protocol.Persistent), "digest", digestID(alice)))
	s.want(protocol.ErrNoAuth, set(root+"/hers", ""))
	s.authenticate(alice)
	s.do(set(root+"/hers", ""))
	s.do(withACL(create(root+"/mine", protocol.Persistent), "auth", ""))
	s.equal("expanded ACL", protocol.DecodeACL(s.do(on(protocol.OpGetACL, root+"/mine"))),
		[]protocol.ACL{{Perms: protocol.PermAll, Identity: protocol.Identity{Scheme: "digest", ID: digestID(alice)}}})
}

// tryReaping waits for the deletions that the leader makes by itself.
func (s *session) tryReaping(root string) {
	brief := as(protocol.OpCreateTTL, create(root+"/brief", protocol.PersistentTTL))
	brief.TTL = 1
	s.do(brief)
	s.do(as(protocol.OpCreateContainer, create(root+"/emptied", protocol.Container)))
	s.do(create(root+"/emptied/child", protocol.Persistent))
	s.do(on(protocol.OpDelete, root+"/emptied/child"))
	s.c.eventually(func() error { return s.gone(root + "/brief") })
	s.c.eventually(func() error { return s.gone(root + "/emptied") })
}
