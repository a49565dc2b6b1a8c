package datatree

import (
	"math"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/protocol"
)

// This file says how a transaction changes a znode's metadata, for both the tree
// and the pending view. The rules also repair a fuzzy snapshot on replay, so
// they expect that a parent may already show later transactions.

// A stored owner is a session, or encodes the znode's kind.
const (
	containerOwner = math.MinInt64
	ttlOwner       = -1 << 56
	maxTTL         = 1<<40 - 1
)

// configVersion is the version of the config znode once it has been set.
const configVersion = -1

type kind uint8

const (
	persistent kind = iota
	ephemeral
	container
	timeToLive
)

func (o *Options) kindOf(owner int64) kind {
	switch {
	case owner == 0:
		return persistent
	case owner == containerOwner:
		return container
	case o.TTLEnabled && owner&^maxTTL == ttlOwner: // otherwise a session of server 255
		return timeToLive
	default:
		return ephemeral
	}
}

// lastLiveMs returns the time after which a childless TTL node has expired.
func lastLiveMs(m *nodes.Meta) int64 { return m.Mtime + m.Owner&maxTTL }

func created(m *nodes.Meta, s *protocol.Step, h *protocol.TxnHeader) {
	zxid := int64(h.Zxid)
	*m = nodes.Meta{Czxid: zxid, Mzxid: zxid, Pzxid: zxid, Ctime: h.TimeMs, Mtime: h.TimeMs}
	switch {
	case s.Type == protocol.OpCreateContainer:
		m.Owner = containerOwner
	case s.Type == protocol.OpCreateTTL:
		m.Owner = ttlOwner | s.TTL&maxTTL
	case s.Ephemeral:
		m.Owner = h.Session
	}
}

func childCreated(parent *nodes.Meta, s *protocol.Step, h *protocol.TxnHeader) {
	cversion := s.Version
	if cversion == protocol.NextCversion {
		cversion = parent.Cversion + 1
	}
	if cversion > parent.Cversion {
		parent.Cversion, parent.Pzxid = cversion, int64(h.Zxid)
	}
}

func childDeleted(parent *nodes.Meta, h *protocol.TxnHeader) {
	parent.Pzxid = max(parent.Pzxid, int64(h.Zxid))
}

func dataSet(m *nodes.Meta, s *protocol.Step, h *protocol.TxnHeader) {
	m.Version, m.Mzxid, m.Mtime = s.Version, int64(h.Zxid), h.TimeMs
}

func aclSet(m *nodes.Meta, s *protocol.Step) { m.Aversion = s.Version }

func (o *Options) fillStat(s *protocol.Stat, m *nodes.Meta) {
	s.Czxid, s.Mzxid, s.Pzxid = protocol.Zxid(m.Czxid), protocol.Zxid(m.Mzxid), protocol.Zxid(m.Pzxid)
	s.Ctime, s.Mtime, s.Version, s.Aversion = m.Ctime, m.Mtime, m.Version, m.Aversion
	s.DataLength, s.NumChildren = m.DataLength, m.NumChildren
	s.Cversion = 2*m.Cversion - m.NumChildren // only creations are stored
	s.EphemeralOwner = 0
	if o.kindOf(m.Owner) == ephemeral {
		s.EphemeralOwner = m.Owner
	}
}
