package protocol

import (
	"encoding/binary"
	"slices"

	"github.com/gozk/gozk/jute"
)

// StatSize is the encoded size of a Stat.
const StatSize = 68

// Stat is a znode's metadata as clients see it.
type Stat struct {
	Czxid, Mzxid                Zxid
	Ctime, Mtime                int64
	Version, Cversion, Aversion int32
	EphemeralOwner              int64
	DataLength, NumChildren     int32
	Pzxid                       Zxid
}

// Append encodes the stat.
func (s *Stat) Append(b []byte) []byte {
	b = slices.Grow(b, StatSize)[:len(b)+StatSize]
	out := (*[StatSize]byte)(b[len(b)-StatSize:])
	binary.BigEndian.PutUint64(out[0:], uint64(s.Czxid))
	binary.BigEndian.PutUint64(out[8:], uint64(s.Mzxid))
	binary.BigEndian.PutUint64(out[16:], uint64(s.Ctime))
	binary.BigEndian.PutUint64(out[24:], uint64(s.Mtime))
	binary.BigEndian.PutUint32(out[32:], uint32(s.Version))
	binary.BigEndian.PutUint32(out[36:], uint32(s.Cversion))
	binary.BigEndian.PutUint32(out[40:], uint32(s.Aversion))
	binary.BigEndian.PutUint64(out[44:], uint64(s.EphemeralOwner))
	binary.BigEndian.PutUint32(out[52:], uint32(s.DataLength))
	binary.BigEndian.PutUint32(out[56:], uint32(s.NumChildren))
	binary.BigEndian.PutUint64(out[60:], uint64(s.Pzxid))
	return b
}

// DecodeStat reads a stat.
func DecodeStat(d *jute.Decoder) Stat {
	return Stat{
		Czxid: Zxid(d.Int64()), Mzxid: Zxid(d.Int64()),
		Ctime: d.Int64(), Mtime: d.Int64(),
		Version: d.Int32(), Cversion: d.Int32(), Aversion: d.Int32(),
		EphemeralOwner: d.Int64(),
		DataLength:     d.Int32(), NumChildren: d.Int32(),
		Pzxid: Zxid(d.Int64()),
	}
}
