package datatree

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/gozk/gozk/datatree/internal/nodes"
)

const (
	digestedMetaSize = 60
	// The processor's CRC instructions take whole blocks of this size.
	crcBlock = 64
	// maxKeptMessage is the largest buffer that a digester keeps.
	maxKeptMessage = 2 << 20
)

// A digester keeps ZooKeeper's tree digest: the sum of a CRC-32 of each znode's
// path, data and metadata. Meta.Checksum is the znode's term in that sum.
//
// Each change costs one CRC of whole blocks. Messages are padded in front,
// because zeros leave a CRC register of zero as it is.
type digester struct {
	sum      uint64
	disabled bool
	message  []byte
	delta    [crcBlock]byte
}

func (d *digester) covers(path []byte) bool {
	const excluded = systemPath + "/"
	return !d.disabled && (len(path) < len(excluded) || string(path[:len(excluded)]) != excluded)
}

// noteData follows a creation or a change of data, once m is otherwise complete.
func (d *digester) noteData(m *nodes.Meta, path, data []byte) {
	m.DataLength = int32(len(data))
	if !d.covers(path) {
		return
	}
	size := len(path) + len(data) + digestedMetaSize
	padding := -size & (crcBlock - 1)
	b := slices.Grow(d.message[:0], padding+size)[:padding+size]
	*(*[crcBlock]byte)(b) = [crcBlock]byte{}
	putMetaDifference((*[digestedMetaSize]byte)(b[len(b)-digestedMetaSize:]), m, &nodes.Meta{})
	copy(b[padding:], path)
	copy(b[padding+len(path):], data)
	// The register should start as all ones, which is the same as inverting four bytes.
	binary.LittleEndian.PutUint32(b[padding:], ^binary.LittleEndian.Uint32(b[padding:]))
	d.setTerm(m, ^crcFromZero(b))
	if cap(b) <= maxKeptMessage {
		d.message = b
	}
}

// noteMeta follows a change of metadata alone. A CRC is linear, so the data need
// not be read again.
func (d *digester) noteMeta(m, before *nodes.Meta, path []byte) {
	if d.covers(path) && putMetaDifference((*[digestedMetaSize]byte)(d.delta[crcBlock-digestedMetaSize:]), m, before) {
		d.setTerm(m, m.Checksum^crcFromZero(d.delta[:]))
	}
}

func (d *digester) noteRemoval(m *nodes.Meta) { d.setTerm(m, 0) }

func (d *digester) setTerm(m *nodes.Meta, term uint32) {
	d.sum += uint64(term) - uint64(m.Checksum)
	m.Checksum = term
}

// crcFromZero undoes the inversions with which CRC-32 begins and ends.
func crcFromZero(b []byte) uint32 { return ^crc32.Update(^uint32(0), crc32.IEEETable, b) }

// putMetaDifference encodes the bits in which two znodes' metadata differ, and
// reports whether there are any.
func putMetaDifference(b *[digestedMetaSize]byte, x, y *nodes.Meta) bool {
	czxid, mzxid, pzxid := x.Czxid^y.Czxid, x.Mzxid^y.Mzxid, x.Pzxid^y.Pzxid
	ctime, mtime, owner := x.Ctime^y.Ctime, x.Mtime^y.Mtime, x.Owner^y.Owner
	version, cversion, aversion := x.Version^y.Version, x.Cversion^y.Cversion, x.Aversion^y.Aversion
	binary.BigEndian.PutUint64(b[0:], uint64(czxid))
	binary.BigEndian.PutUint64(b[8:], uint64(mzxid))
	binary.BigEndian.PutUint64(b[16:], uint64(pzxid))
	binary.BigEndian.PutUint64(b[24:], uint64(ctime))
	binary.BigEndian.PutUint64(b[32:], uint64(mtime))
	binary.BigEndian.PutUint32(b[40:], uint32(version))
	binary.BigEndian.PutUint32(b[44:], uint32(cversion))
	binary.BigEndian.PutUint32(b[48:], uint32(aversion))
	binary.BigEndian.PutUint64(b[52:], uint64(owner))
	return czxid|mzxid|pzxid|ctime|mtime|owner|int64(version|cversion|aversion) != 0
}
