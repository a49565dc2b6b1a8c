package session

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/watch"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// read appends the reply body of a read of one znode, straight from the tree.
func (c *Conn) read(b []byte, op *protocol.Op) ([]byte, protocol.Code) {
	tree := c.hub.State.Tree
	node, found := tree.Find(op.Path)
	needs := protocol.PermRead
	if op.Code == protocol.OpGetACL {
		needs |= protocol.PermAdmin
	}
	switch {
	case op.Path == nil:
		return b, protocol.ErrMarshalling
	case op.Code == protocol.OpExists && bytes.IndexByte(op.Path, 0) >= 0:
		return b, protocol.ErrBadArguments
	case !found:
		if op.Watch && op.Code == protocol.OpExists {
			c.hub.watches.Add(&c.watcher, op.Path, watch.Data)
		}
		return b, protocol.ErrNoNode
	case !c.allowed(node.ACL(), needs):
		return b, protocol.ErrNoAuth
	}
	kind := watch.Data
	switch op.Code {
	case protocol.OpGetData:
		data := node.Data()
		b = jute.AppendBuffer(c.grow(b, 4+len(data)), data)
	case protocol.OpGetChildren, protocol.OpGetChildren2:
		b, kind = node.AppendChildren(c.grow(b, node.ChildrenSize())), watch.Children
	case protocol.OpGetACL:
		b = protocol.AppendACL(b, c.visibleACL(node.ACL()))
	case protocol.OpGetAllChildrenNumber:
		count := node.Descendants()
		if len(op.Path) == 0 { // ZooKeeper counts "/" as being below ""
			count++
		}
		return jute.AppendInt32(b, int32(count)), protocol.OK
	}
	if op.Code != protocol.OpGetChildren {
		stat := node.Stat()
		b = stat.Append(b)
	}
	if op.Watch {
		c.hub.watches.Add(&c.watcher, op.Path, kind)
	}
	return b, protocol.OK
}

func (c *Conn) allowed(acl []protocol.ACL, anyOf protocol.Perms) bool {
	return c.verdicts.Allows(c.hub.State.Tree, acl, anyOf, c.who)
}

// visibleACL hides password hashes from all but the znode's administrators.
func (c *Conn) visibleACL(acl []protocol.ACL) []protocol.ACL {
	if c.allowed(acl, protocol.PermAdmin) {
		return acl
	}
	return auth.HideHashes(acl)
}

// maxMultiReadBytes bounds the one reply that can be many times its request.
const maxMultiReadBytes = closeBytes

func (c *Conn) multiRead(b, body []byte) ([]byte, protocol.Code) {
	ops, err := protocol.DecodeMulti(nil, body, protocol.OpMultiRead)
	if err != nil {
		return b, protocol.ErrMarshalling
	}
	if size := c.multiReadSize(ops); size > maxMultiReadBytes {
		c.hub.Log.Warn().Str("session", protocol.SessionName(c.id)).
			Err(fmt.Errorf("its reply of %d bytes is over %d", size, maxMultiReadBytes)).Msg("refusing a multiRead")
		return b, protocol.ErrBadArguments
	} else if size > strainedCloseBytes && c.strained() {
		return b, protocol.ErrThrottled
	}
	for i := range ops {
		op := &ops[i]
		op.Watch = false
		entry, code := c.read(protocol.AppendMultiHeader(b, op.Code, protocol.OK), op)
		switch code {
		case protocol.OK:
			b = entry
		case protocol.ErrMarshalling:
			return b, protocol.ErrMarshalling
		default:
			b = protocol.AppendMultiError(b, code)
		}
	}
	return protocol.AppendMultiEnd(b), protocol.OK
}

func (c *Conn) appendEphemerals(b []byte, prefix string) []byte {
	if trimmed := strings.TrimFunc(prefix, func(r rune) bool { return r <= ' ' }); trimmed == "" || trimmed == "/" {
		prefix = ""
	}
	var paths []string
	for path := range c.hub.State.Tree.Ephemerals(c.id) {
		if c.run++; strings.HasPrefix(path, prefix) {
			paths = append(paths, path)
		}
	}
	return jute.AppendStrings(b, paths)
}

// likelyReplySize is what a queued read would return now, or after the writes
// before it.
func (c *Conn) likelyReplySize(r *request) int {
	const fixed = protocol.ReplyHeaderSize + protocol.StatSize
	switch r.op {
	case protocol.OpGetData, protocol.OpGetChildren, protocol.OpGetChildren2:
		d := jute.NewDecoder(r.body)
		return fixed + max(contentSize(c.hub.State.Tree, r.op, d.Buffer()), c.largestWrite)
	case protocol.OpMultiRead:
		ops, _ := protocol.DecodeMulti(nil, r.body, protocol.OpMultiRead)
		return fixed + c.multiReadSize(ops) + len(ops)*c.largestWrite
	case protocol.OpGetEphemerals, protocol.OpGetACL:
		return pauseBytes / 64 // rare, and not worth measuring
	default:
		return fixed
	}
}

func (c *Conn) multiReadSize(ops []protocol.Op) (size int) {
	c.run += len(ops)
	for i := range ops {
		if i%readAhead == 0 {
			c.prefetchOps(ops[i:])
		}
		size += protocol.StatSize + contentSize(c.hub.State.Tree, ops[i].Code, ops[i].Path)
	}
	return size
}

func contentSize(tree *datatree.Tree, op protocol.Opcode, path []byte) int {
	node, found := tree.Find(path)
	switch {
	case !found:
		return 0
	case op == protocol.OpGetData:
		return len(node.Data())
	default:
		return node.ChildrenSize()
	}
}
