package datatree

import (
	"bytes"
	"fmt"

	"github.com/gozk/gozk/protocol"
)

// Clients can tell which of several faults is reported, so the order of the
// checks in this file is ZooKeeper's.

// check fills s, which is zero, and records its effect, unless the operation fails.
func (p *Pending) check(op *protocol.Op, r *Request, s *protocol.Step) (code protocol.Code) {
	s.Type, s.Path, s.Data = op.Code, op.Path, op.Data
	switch {
	case op.Code.IsCreate():
		return p.create(op, r, s)
	case r.SessionCode != protocol.OK:
		return r.SessionCode
	case op.Code == protocol.OpDelete:
		return p.delete(op, r)
	case len(op.Path) == 0:
		return protocol.ErrBadArguments
	case op.Code == protocol.OpSetData:
		code = p.setData(op, r, s)
	case op.Code == protocol.OpSetACL:
		code = p.setACL(op, r, s)
	default:
		code = p.checkVersion(op, r, s)
	}
	// A bad path comes before every other fault, but a znode that exists has none.
	if code != protocol.OK && !protocol.ValidPath(op.Path) {
		return protocol.ErrBadArguments
	}
	return code
}

// access returns the znode at path, if it exists and grants the permission.
func (p *Pending) access(path []byte, perm protocol.Perms, r *Request) (*draft, protocol.Code) {
	d := p.touch(path)
	switch {
	case !d.exists:
		return nil, protocol.ErrNoNode
	case !p.verdicts.Allows(p.tree, d.acl, perm, r.Who):
		return nil, protocol.ErrNoAuth
	default:
		return d, protocol.OK
	}
}

func parentOf(path []byte) ([]byte, protocol.Code) {
	parent, _, ok := protocol.SplitPath(path)
	switch {
	case path == nil:
		return nil, protocol.ErrMarshalling
	case !ok || bytes.IndexByte(path, 0) >= 0:
		return nil, protocol.ErrBadArguments
	default:
		return parent, protocol.OK
	}
}

func parentOfDeletable(path []byte) ([]byte, protocol.Code) {
	if isBuiltIn(path) {
		return nil, protocol.ErrBadArguments
	}
	return parentOf(path)
}

func nextVersion(current, expected int32) (int32, protocol.Code) {
	if expected != protocol.AnyVersion && expected != current {
		return 0, protocol.ErrBadVersion
	}
	return current + 1, protocol.OK
}

func validMode(mode protocol.CreateMode) bool {
	return mode >= protocol.Persistent && mode <= protocol.PersistentSequentialTTL
}

func (p *Pending) checkMode(op *protocol.Op, r *Request) protocol.Code {
	switch hasTTL := op.Mode.IsTTL(); {
	case !validMode(op.Mode):
		return protocol.ErrBadArguments
	case hasTTL && !p.options.TTLEnabled:
		return protocol.ErrUnimplemented
	case hasTTL != (op.Code == protocol.OpCreateTTL), hasTTL && (op.TTL < 1 || op.TTL > maxTTL):
		return protocol.ErrBadArguments
	case op.Mode.IsEphemeral():
		return r.EphemeralCode
	default:
		return r.SessionCode
	}
}

func (p *Pending) create(op *protocol.Op, r *Request, s *protocol.Step) protocol.Code {
	if code := p.checkMode(op, r); code != protocol.OK {
		return code
	}
	parentPath, code := parentOf(op.Path)
	if code != protocol.OK {
		return code
	}
	if s.ACL, code = p.options.resolveACL(op.ACL, r.Who); code != protocol.OK {
		return code
	}
	parent, code := p.access(parentPath, protocol.PermCreate, r)
	if code != protocol.OK {
		return code
	}
	if op.Mode.IsSequential() {
		p.sequenced = fmt.Appendf(append(p.sequenced[:0], op.Path...), "%010d", parent.Cversion)
		s.Path = p.sequenced
	}
	if !protocol.ValidPath(s.Path) {
		return protocol.ErrBadArguments
	}
	d := p.touch(s.Path)
	if d.exists {
		return protocol.ErrNodeExists
	}
	if p.options.kindOf(parent.Owner) == ephemeral {
		return protocol.ErrNoChildrenForEphemerals
	}
	if code := p.tree.checkQuota(s.Path, 1, int64(len(s.Data))); code != protocol.OK {
		return code
	}
	s.Version, s.Ephemeral, s.TTL = parent.Cversion+1, op.Mode.IsEphemeral(), op.TTL
	p.recordCreate(parent, d, s)
	return protocol.OK
}

func (p *Pending) delete(op *protocol.Op, r *Request) protocol.Code {
	parentPath, code := parentOfDeletable(op.Path)
	if code != protocol.OK {
		return code
	}
	parent, code := p.access(parentPath, protocol.PermDelete, r)
	if code != protocol.OK {
		return code
	}
	d := p.touch(op.Path)
	if !d.exists {
		return protocol.ErrNoNode
	}
	if _, code := nextVersion(d.Version, op.Version); code != protocol.OK {
		return code
	}
	if d.NumChildren > 0 {
		return protocol.ErrNotEmpty
	}
	p.recordDelete(parent, d)
	return protocol.OK
}

// deleteContainer checks again, as proposals may have changed what Expired saw.
func (p *Pending) deleteContainer(path []byte) protocol.Code {
	parentPath, code := parentOfDeletable(path)
	if code != protocol.OK {
		return code
	}
	d := p.touch(path)
	switch kind := p.options.kindOf(d.Owner); {
	case !d.exists:
		return protocol.ErrNoNode
	case d.NumChildren > 0:
		return protocol.ErrNotEmpty
	case kind == container, kind == timeToLive && p.header.TimeMs > lastLiveMs(&d.Meta):
		p.recordDelete(p.touch(parentPath), d)
		return protocol.OK
	default:
		return protocol.ErrBadVersion
	}
}

func (p *Pending) setData(op *protocol.Op, r *Request, s *protocol.Step) protocol.Code {
	d, code := p.access(op.Path, protocol.PermWrite, r)
	if code != protocol.OK {
		return code
	}
	if code := p.tree.checkQuota(op.Path, 0, int64(len(op.Data))-int64(d.DataLength)); code != protocol.OK {
		return code
	}
	if s.Version, code = nextVersion(d.Version, op.Version); code == protocol.OK {
		p.recordData(d, s)
	}
	return code
}

func (p *Pending) setACL(op *protocol.Op, r *Request, s *protocol.Step) (code protocol.Code) {
	if s.ACL, code = p.options.resolveACL(op.ACL, r.Who); code != protocol.OK {
		return code
	}
	d, code := p.access(op.Path, protocol.PermAdmin, r)
	if code != protocol.OK {
		return code
	}
	if s.Version, code = nextVersion(d.Aversion, op.Version); code == protocol.OK {
		p.recordACL(d, s)
	}
	return code
}

func (p *Pending) checkVersion(op *protocol.Op, r *Request, s *protocol.Step) protocol.Code {
	d, code := p.access(op.Path, protocol.PermRead, r)
	if code == protocol.OK {
		s.Version, code = nextVersion(d.Version, op.Version)
	}
	return code
}
