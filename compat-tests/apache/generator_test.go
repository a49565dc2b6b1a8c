//go:build interop

package apache_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// limitedPath is the subtree that gets quotas.
const limitedPath = "/q"

// A generator makes requests over so few paths that they meet all the time.
type generator struct {
	*rand.Rand
	// known paths have been created, and may still exist.
	known []string
	zxid  protocol.Zxid
	// pipelined requests avoid what Apache judges differently before and after a
	// commit: quotas, the root, setACL, and flags that contradict their opcode.
	pipelined bool
	// acls, if set, are the only ones besides the open ACL.
	acls []protocol.EncodedACL
}

func newGenerator(seed uint64, stream int) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, uint64(stream)))}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// text picks one of the choices, or sometimes null.
func (g *generator) text(choices ...string) []byte {
	if g.oneIn(len(choices) + 1) {
		return nil
	}
	return []byte(pick(g, choices...))
}

func (g *generator) path() []byte {
	for {
		path := g.anyPath()
		racy := string(path) == "/" || strings.HasPrefix(string(path), limitedPath)
		if (!racy || !g.pipelined) && !strings.HasPrefix(string(path), "/zookeeper/quota/") {
			return path
		}
	}
}

func (g *generator) anyPath() []byte {
	if g.oneIn(14) {
		return g.text("", "/", "/", "a", "a/b", "/a/", "//", "//a", "/a//b", "/.", "/..", "/a/.", "/a/../b", "/a/...", "/.a",
			"/a\x00", "/\x00/a", "/\x01", "/\x7f", "/\u009f", "/\u00a0", "/é", "/é/é", "/\ud7ff", "/\ue000", "/\uf900", "/\ufff0",
			"/😀", "/\xff", "/\xc3", "/\xed\xa0\x80", "/\xe2\x82a", " ", " /", "/ ", "/a b", "\x01", "\u00a0",
			"/zookeeper", "/zookeeper/", "/zookeeper/config", "/zookeeper/quota", "/zookeeper/a")
	}
	var path string
	if len(g.known) > 0 && g.oneIn(2) {
		path = pick(g, g.known[max(len(g.known)-12, 0):]...)
	} else {
		path = pick(g, "/a", "/a", "/b", limitedPath)
		for range g.IntN(3) {
			path += pick(g, "/a", "/a", "/b", "/ab")
		}
	}
	return []byte(path)
}

func (g *generator) brokenText() (text []byte) {
	for range 12 {
		text = append(text, pick[byte](g, 'a', 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc3, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff))
	}
	return text
}

// textPath is for requests that keep or echo a path unchecked. There Apache
// rewrites invalid UTF-8 and all above U+FFFF, and tells a null path from an empty one.
func (g *generator) textPath() []byte {
	for {
		if path := g.path(); path != nil && !bytes.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneError }) {
			return path
		}
	}
}

func (g *generator) data() []byte {
	return g.text("", "x", "data", "\x00\xff", strings.Repeat("long", g.IntN(8)))
}

func (g *generator) version() int32 {
	return pick[int32](g, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 1, 2, -2, math.MaxInt32)
}

var credentials = []string{"ann:a", "ann:other", "bob:b"}

func (g *generator) acl() protocol.EncodedACL {
	switch {
	case !g.oneIn(3):
		return openACL()
	case g.acls != nil:
		return pick(g, g.acls...)
	case g.oneIn(20):
		return jute.AppendInt32(nil, pick[int32](g, 0, -1, -2))
	}
	count := 1 + g.IntN(3)
	acl := jute.AppendInt32(nil, int32(count))
	for i := range count {
		scheme, id := g.identity()
		// Apache fails on a null when it looks for duplicates, and does not take
		// back at once the part of a multi that came before one.
		for (scheme == nil || id == nil) && (i > 0 || g.pipelined) {
			scheme, id = g.identity()
		}
		perms := pick(g, 31, 31, 31, 30, 15, 1, g.Int32N(32), g.Int32N(32), 0, -1, 64)
		acl = jute.AppendBuffer(jute.AppendBuffer(jute.AppendInt32(acl, perms), scheme), id)
	}
	return acl
}

func (g *generator) identity() (scheme, id []byte) {
	switch g.IntN(14) {
	case 0, 1, 2:
		return []byte("world"), []byte("anyone")
	case 3, 4, 5:
		return []byte("digest"), []byte(auth.DigestID([]byte(pick(g, credentials...))))
	case 6, 7:
		return []byte("auth"), g.text("", "ignored")
	case 8, 9:
		return []byte("ip"), []byte(pick(g, "127.0.0.1", "127.0.0.0/8", "127.9.9.9/8", "10.0.0.0/8", "0.0.0.0/0", "127.0.0.2", "::1", "::/0"))
	case 10, 11:
		return []byte("ip"), g.text("", "host", "127.0.0.01", "+127.0.0.1", "127.0.0", "127.0.0.1.", "127.0.0.256", "127.0.0.-0",
			"127.0.0.1/", "127.0.0.1/33", "127.0.0.1/-1", "127.0.0.1/+8", "127.0.0.1/8/8", "::1/128", "::1/129", "::", ":::", "1::2::3",
			"0:0:0:0:0:0:0:1", "::ffff:127.0.0.1", "fe80::1%lo", "[::1]", "1:2:3:4:5:6:7::", "::2:3:4:5:6:7:8", "1:2:3:4::5:6:7:8",
			"::00001", "::ABCD", ":1:2:3:4:5:6:7", "1:2:3:4:5:6:7:", "1:2:3:4:5:6:7:8:", "1::2:")
	case 12:
		return []byte("digest"), g.text("", "ann", ":", "ann:", ":x", "ann:x", "a:b:c", "a:b:", "a::b", "é:é", "\xff:x")
	default:
		return g.text("", "world", "World", "sasl", "x509", "super", "unknown"), g.text("", "anyone", "CN=ann")
	}
}

func (g *generator) create() protocol.Op {
	op := protocol.Op{Path: g.path(), Data: g.data(), ACL: g.acl()}
	switch g.IntN(10) {
	case 0:
		op.Code, op.Mode = protocol.OpCreateContainer, protocol.Container
	case 1:
		op.Code, op.Mode = protocol.OpCreateTTL, pick(g, protocol.PersistentTTL, protocol.PersistentSequentialTTL)
	default:
		op.Code, op.Mode = pick(g, protocol.OpCreate, protocol.OpCreate2), pick[protocol.CreateMode](g, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3)
	}
	if g.oneIn(10) && !g.pipelined {
		op.Mode = pick[protocol.CreateMode](g, -1, 0, 1, 2, 3, 4, 5, 6, 7)
	}
	op.TTL = pick[int64](g, 1e9, 1e9, 1e9, 1e9, 1, 1<<40-1, 1<<40, 0, -1)
	if !op.Mode.IsTTL() {
		op.TTL = max(op.TTL, 0) // Apache would log a transaction that it cannot apply
	}
	return op
}

var watchOps = []protocol.Opcode{protocol.OpAddWatch, protocol.OpCheckWatches, protocol.OpRemoveWatches}

func (g *generator) op(codes ...protocol.Opcode) protocol.Op {
	code := pick(g, codes...)
	if code == protocol.OpCreate {
		return g.create()
	}
	op := protocol.Op{Code: code, Path: g.path(), Data: g.data(), ACL: g.acl(), Version: g.version(), Watch: !g.oneIn(3)}
	if code == protocol.OpSync && op.Path != nil || slices.Contains(watchOps, code) {
		op.Path = g.textPath()
	}
	op.WatchKind = 1 + g.Int32N(5)
	if code == protocol.OpAddWatch {
		op.WatchKind = g.Int32N(2)
	}
	if g.oneIn(15) {
		op.WatchKind = pick[int32](g, -1, 0, 2, 6)
	}
	return op
}

func (g *generator) multi(code protocol.Opcode, kinds ...protocol.Opcode) request {
	ops := make([]protocol.Op, pick(g, 0, 1, 1, 2, 2, 2, 3, 3, 5))
	for i := range ops {
		ops[i] = g.op(kinds...)
		switch {
		case g.oneIn(60):
			ops[i] = g.op(protocol.OpGetData, protocol.OpSetData, protocol.OpExists, protocol.OpSetACL, protocol.OpGetChildren2)
		case i > 0 && ops[i-1].Code.IsCreate() && ops[i-1].Path != nil && g.oneIn(2):
			if ops[i].Path = ops[i-1].Path; ops[i].Code.IsCreate() {
				ops[i].Path = slices.Concat(ops[i].Path, []byte("/a"))
			}
		}
		if ops[i].Code == protocol.OpCreateContainer && ops[i].Mode.IsEphemeral() {
			ops[i].Mode = protocol.Container
		}
	}
	return request{code, protocol.AppendMulti(nil, ops)}
}

func (g *generator) write() request {
	if g.oneIn(4) {
		return g.multi(protocol.OpMulti, protocol.OpCreate, protocol.OpCreate, protocol.OpDelete, protocol.OpSetData, protocol.OpCheck)
	}
	if g.oneIn(7) && !g.pipelined {
		return opRequest(g.op(protocol.OpSetACL))
	}
	return opRequest(g.op(protocol.OpCreate, protocol.OpCreate, protocol.OpCreate, protocol.OpDelete, protocol.OpDelete,
		protocol.OpSetData, protocol.OpSetData))
}

func (g *generator) setWatches() request {
	r := request{pick(g, protocol.OpSetWatches, protocol.OpSetWatches2), nil}
	r.body = jute.AppendInt64(nil, int64(g.zxid)-pick[int64](g, 0, 0, 1, 2, 5, 20, 1e9))
	lists := 3
	if r.op == protocol.OpSetWatches2 {
		lists = 5
	}
	for list := range lists {
		count := g.Int32N(4)
		if g.oneIn(40) {
			count = -1
		}
		r.body = jute.AppendInt32(r.body, count)
		for range count {
			path := g.textPath()
			if list < 3 && g.oneIn(60) {
				path = nil
			}
			r.body = jute.AppendBuffer(r.body, path)
		}
	}
	return r
}

// ordinary returns a request that is answered in its turn.
func (g *generator) ordinary() request {
	switch n := g.IntN(100); {
	case n < 50:
		return g.write()
	case n < 77:
		return opRequest(g.op(protocol.OpExists, protocol.OpExists, protocol.OpGetData, protocol.OpGetData, protocol.OpGetChildren,
			protocol.OpGetChildren2, protocol.OpGetACL, protocol.OpGetAllChildrenNumber, protocol.OpGetEphemerals, protocol.OpSync))
	case n < 90:
		return opRequest(g.op(watchOps...))
	case n < 96:
		return g.multi(protocol.OpMultiRead, protocol.OpGetData, protocol.OpGetChildren)
	case n < 97:
		change := protocol.Reconfig{Leaving: g.text("1"), FromVersion: protocol.AnyVersion}
		return request{protocol.OpReconfig, change.Append(nil)}
	default:
		return request{op: pick(g, protocol.OpPing, protocol.OpWhoAmI)}
	}
}

func (g *generator) auth() request {
	if g.oneIn(4) {
		return authRequest(g.text("digest", "digest", "digest", "ip", "", "world", "auth", "sasl", "x509", "super"),
			g.text("", "ann", ":", ":x", "a:b:c", "é:é", string(g.brokenText())))
	}
	return authRequest([]byte("digest"), []byte(pick(g, append(credentials, superCredential)...)))
}

// solitary returns a request that may overtake others or end the connection.
func (g *generator) solitary() request {
	switch g.IntN(8) {
	case 0:
		return request{op: protocol.OpCloseSession}
	case 1:
		return request{pick[protocol.Opcode](g, protocol.OpCheck, 0, 10, 23, 108, -1, -2, math.MinInt32), pathRequest(protocol.OpCheck, "/a").body}
	case 2:
		return request{protocol.OpSASL, jute.AppendBuffer(nil, g.data())}
	case 3, 4:
		return g.setWatches()
	default:
		return g.auth()
	}
}

// damage sometimes cuts a request short, or adds to its end.
func (g *generator) damage(r request) request {
	switch {
	case len(r.body) > 0 && g.oneIn(30):
		r.body = r.body[:g.IntN(len(r.body))]
	case g.oneIn(50):
		r.body = append(r.body, "extra"...)
	}
	return r
}

// quota returns requests that set or remove a quota as zkCli would, or use it up.
func (g *generator) quota() []request {
	node := "/zookeeper/quota" + limitedPath + pick(g, "", "", "/a")
	limits, usage := node+"/zookeeper_limits", node+"/zookeeper_stats"
	text := fmt.Sprintf("count=%d,bytes=%d=;byteHardLimit=%d;countHardLimit=%d",
		pick(g, -1, 2), pick(g, -1, 5), pick(g, -1, -1, 0, 10, 40), pick(g, -1, 0, 2, 4, 6))
	switch g.IntN(8) {
	case 0:
		return []request{pathRequest(protocol.OpDelete, limits), pathRequest(protocol.OpDelete, usage)}
	case 1, 2:
		return setQuota(node, text)
	}
	var requests []request
	for _, path := range []string{"", "/a", pick(g, "/b", "/a/a", "/a/b")} {
		op := g.op(protocol.OpCreate, protocol.OpCreate, protocol.OpSetData, protocol.OpDelete)
		op.Path = []byte(limitedPath + path)
		requests = append(requests, opRequest(op))
	}
	return append(requests, opRequest(protocol.Op{Code: protocol.OpGetData, Path: []byte(usage), Watch: true}))
}

func setQuota(node, text string) []request {
	limits := node + "/zookeeper_limits"
	return []request{
		createRequest("/zookeeper/quota"+limitedPath, "", protocol.Persistent), createRequest(node, "", protocol.Persistent),
		createRequest(limits, text, protocol.Persistent), createRequest(node+"/zookeeper_stats", "count=0,bytes=0", protocol.Persistent),
		opRequest(protocol.Op{Code: protocol.OpSetData, Path: []byte(limits), Data: []byte(text), Version: protocol.AnyVersion}),
	}
}
