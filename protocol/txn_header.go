package protocol

import (
	"encoding/binary"

	"github.com/gozk/gozk/jute"
)

// ConfigPath is the znode that shows the ensemble's membership.
const ConfigPath = "/zookeeper/config"

// TxnHeaderSize is the encoded size of a TxnHeader.
const TxnHeaderSize = 32

// A TxnHeader starts every transaction.
type TxnHeader struct {
	Session int64
	Cxid    int32
	Zxid    Zxid
	TimeMs  int64
	Type    Opcode
}

// Append encodes the header.
func (h *TxnHeader) Append(b []byte) []byte {
	b = jute.AppendInt32(jute.AppendInt64(b, h.Session), h.Cxid)
	b = jute.AppendInt64(jute.AppendInt64(b, int64(h.Zxid)), h.TimeMs)
	return jute.AppendInt32(b, int32(h.Type))
}

// DecodeTxnHeader reads a header.
func DecodeTxnHeader(d *jute.Decoder) TxnHeader {
	b := d.Take(TxnHeaderSize)
	if b == nil {
		return TxnHeader{}
	}
	order := binary.BigEndian
	return TxnHeader{
		int64(order.Uint64(b)), int32(order.Uint32(b[8:])), Zxid(order.Uint64(b[12:])),
		int64(order.Uint64(b[20:])), Opcode(order.Uint32(b[28:])),
	}
}

// ProposedConfig returns the membership text in txn, if it is a reconfig.
func ProposedConfig(txn []byte) (text []byte, ok bool) {
	d := jute.NewDecoder(txn)
	if DecodeTxnHeader(&d).Type != OpReconfig {
		return nil, false
	}
	d.Buffer()
	return d.Buffer(), true
}
