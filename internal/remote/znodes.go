package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// CheckPath reports why p cannot name a znode.
func CheckPath(p string) error {
	if !strings.HasPrefix(p, "/") {
		return fmt.Errorf("the path %.200q does not begin with /", p)
	}
	if !protocol.ValidPath([]byte(p)) {
		return fmt.Errorf("the path %.200q has an empty, . or .. part, or a character that ZooKeeper forbids", p)
	}
	return nil
}

// onServer returns a path as the server knows it.
func (s *Session) onServer(p string) []byte {
	if p == "/" {
		return []byte(cmp.Or(s.target.Chroot, p))
	}
	return []byte(s.target.Chroot + p)
}

func (s *Session) inChroot(p string) string {
	return cmp.Or(strings.TrimPrefix(p, s.target.Chroot), "/")
}

func pathError(p string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.500s: %w", p, err)
}

// An answer says what to do with the reply to a request about one path.
type answer struct {
	decode func(*jute.Decoder) // may be nil
	// excuse, if set, takes an error code and says whether to go on.
	excuse func(protocol.Code) bool
}

func (s *Session) ask(p string, op protocol.Op, a answer) error {
	if op.Path == nil {
		op.Path = s.onServer(p)
	}
	return s.send(op.Code, op.Append(nil), func(reply client.Frame) error {
		if reply.Code != protocol.OK && a.excuse != nil && a.excuse(reply.Code) {
			return nil
		}
		if reply.Code != protocol.OK || a.decode == nil {
			return pathError(p, reply.Err())
		}
		d := jute.NewDecoder(reply.Body)
		a.decode(&d)
		return pathError(p, d.Err())
	})
}

func (s *Session) call(p string, op protocol.Op, decode func(*jute.Decoder)) error {
	if err := s.ask(p, op, answer{decode: decode}); err != nil {
		return err
	}
	return s.Wait()
}

// A Znode holds what has been read of one.
type Znode struct {
	Path     string
	Stat     protocol.Stat
	Data     []byte
	ACL      []protocol.ACL
	Children []string // sorted
}

// A Part is one request's worth of a znode. Each comes with the stat.
type Part = protocol.Opcode

// The parts of a znode.
const (
	Stat     = protocol.OpExists
	Data     = protocol.OpGetData
	ACL      = protocol.OpGetACL
	Children = protocol.OpGetChildren2
)

func (z *Znode) decoder(part Part) func(*jute.Decoder) {
	return func(d *jute.Decoder) {
		switch part {
		case Data:
			z.Data = bytes.Clone(d.Buffer())
		case ACL:
			z.ACL = protocol.DecodeACL(d)
		case Children:
			z.Children = []string{}
			for n := d.Count(); n > 0 && d.Err() == nil; n-- {
				z.Children = append(z.Children, d.Text())
			}
			slices.Sort(z.Children)
		}
		z.Stat = protocol.DecodeStat(d)
	}
}

// Read returns one part of a znode.
func (s *Session) Read(p string, part Part) (*Znode, error) {
	z := &Znode{Path: p}
	return z, s.call(p, protocol.Op{Code: part}, z.decoder(part))
}

// Set replaces a znode's data, if it has that version.
func (s *Session) Set(p string, data []byte, version int32) (*Znode, error) {
	z := &Znode{Path: p}
	return z, s.call(p, protocol.Op{Code: protocol.OpSetData, Data: data, Version: version}, z.decoder(Stat))
}

// SetACL replaces a znode's ACL, if the ACL has that version.
func (s *Session) SetACL(p string, acl []protocol.ACL, version int32) error {
	return s.call(p, protocol.Op{Code: protocol.OpSetACL, ACL: protocol.AppendACL(nil, acl), Version: version}, nil)
}

// Delete removes a childless znode, if it has that version.
func (s *Session) Delete(p string, version int32) error {
	return s.call(p, protocol.Op{Code: protocol.OpDelete, Version: version}, nil)
}

// Create makes a znode and returns its path. The ttl, in milliseconds, counts
// only in the TTL modes.
func (s *Session) Create(p string, data []byte, acl []protocol.ACL, mode protocol.CreateMode, ttl int64) (created string, err error) {
	op := protocol.Op{Code: protocol.OpCreate, Data: data, ACL: protocol.AppendACL(nil, acl), Mode: mode, TTL: ttl}
	if mode.IsTTL() {
		op.Code = protocol.OpCreateTTL
	} else if mode == protocol.Container {
		op.Code = protocol.OpCreateContainer
	}
	if mode.IsSequential() { // The path may end in a slash.
		op.Path = []byte(s.target.Chroot + p)
	}
	err = s.call(p, op, func(d *jute.Decoder) { created = s.inChroot(d.Text()) })
	if mode.IsTTL() && errors.Is(err, protocol.ErrUnimplemented) {
		err = fmt.Errorf("%w: TTL znodes need extendedTypesEnabled=true on the server", err)
	}
	return created, err
}

// CreateParents makes the missing ancestors of p, the chroot's too, open to all.
func (s *Session) CreateParents(p string) error { return s.ensure(path.Dir(string(s.onServer(p)))) }

// ensure looks before it creates, because creating what exists can be forbidden.
func (s *Session) ensure(onServer string) error {
	err := s.call(onServer, protocol.Op{Code: protocol.OpExists, Path: []byte(onServer)}, nil)
	if errors.Is(err, protocol.ErrNoNode) && onServer != "/" {
		if err = s.ensure(path.Dir(onServer)); err == nil {
			open := protocol.AppendACL(nil, protocol.OpenACL())
			if err = s.call(onServer, protocol.Op{Code: protocol.OpCreate, Path: []byte(onServer), Data: []byte{}, ACL: open}, nil); errors.Is(err, protocol.ErrNodeExists) {
				return nil
			}
		}
	} else if errors.Is(err, protocol.ErrNoAuth) {
		return nil
	}
	return err
}

// Watch calls ready once the watch is set, and then each for every change, until
// that returns false or the connection is lost.
func (s *Session) Watch(p string, recursive bool, ready func(), each func(client.Event) bool) error {
	const persistent, persistentRecursive, anyKind = 0, 1, 3
	op := protocol.Op{Code: protocol.OpAddWatch, WatchKind: persistent}
	if recursive {
		op.WatchKind = persistentRecursive
	}
	if err := s.call(p, op, nil); err != nil {
		return err
	}
	ready()
	s.onEvent = func(event client.Event) error {
		if event.Path = s.inChroot(event.Path); !each(event) {
			s.onEvent = nil
		}
		return nil
	}
	for s.onEvent != nil {
		if err := s.receive(); err != nil {
			s.onEvent = nil
			return err
		}
	}
	return s.call(p, protocol.Op{Code: protocol.OpRemoveWatches, WatchKind: anyKind}, nil)
}
