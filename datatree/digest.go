package datatree

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/gozk/gozk/datatree/internal/nodes"
)

// A digester keeps ZooKeeper's tree digest: the sum of a CRC-32 of each znode's
// path, data and metadata. Meta.Checksum holds that CRC up to the end of the
// data, so a change of metadata never reads the data again.
type digester struct {
	sum      uint64
	disabled bool
	block    [64]byte
}

func (d *digester) covers(path []byte) bool {
	const excluded = systemPath + "/"
	return !d.disabled && (len(path) < len(excluded) || string(path[:len(excluded)]) != excluded)
}

// noteData brings m up to date with the znode's new data.
func (d *digester) noteData(m *nodes.Meta, path, data []byte) {
	m.DataLength = int32(len(data))
	if d.covers(path) {
		m.Checksum = crc32.Update(crc32.ChecksumIEEE(path), crc32.IEEETable, data)
	}
}

func (d *digester) add(path []byte, m *nodes.Meta) { d.sum += d.value(path, m) }

func (d *digester) subtract(path []byte, m *nodes.Meta) { d.sum -= d.value(path, m) }

func (d *digester) value(path []byte, m *nodes.Meta) uint64 {
	if !d.covers(path) {
		return 0
	}
	// The metadata is 60 bytes, but the processor's CRC instructions are used only
	// from 64. Four leading zeros leave a CRC register of zero as it is, and the
	// register to continue from can be XORed into the four bytes that follow.
	b := &d.block
	binary.BigEndian.PutUint64(b[4:], uint64(m.Czxid))
	binary.BigEndian.PutUint64(b[12:], uint64(m.Mzxid))
	binary.BigEndian.PutUint64(b[20:], uint64(m.Pzxid))
	binary.BigEndian.PutUint64(b[28:], uint64(m.Ctime))
	binary.BigEndian.PutUint64(b[36:], uint64(m.Mtime))
	binary.BigEndian.PutUint32(b[44:], uint32(m.Version))
	binary.BigEndian.PutUint32(b[48:], uint32(m.Cversion))
	binary.BigEndian.PutUint32(b[52:], uint32(m.Aversion))
	binary.BigEndian.PutUint64(b[56:], uint64(m.Owner))
	binary.LittleEndian.PutUint32(b[4:], binary.LittleEndian.Uint32(b[4:])^^m.Checksum)
	return uint64(crc32.Update(^uint32(0), crc32.IEEETable, b[:]))
}
