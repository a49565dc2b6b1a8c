package session

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// undecodable finds the malformed writes that take no zxid. They must not reach
// an Apache leader, which would propose them under its previous zxid.
func undecodable(r *request) bool {
	switch r.op {
	case protocol.OpCloseSession:
		return false
	case protocol.OpMulti:
		return meetsNullACL(r)
	case protocol.OpReconfig:
		_, err := protocol.DecodeReconfig(r.body)
		return err != nil
	}
	var op protocol.Op
	d := jute.NewDecoder(r.body)
	op.Decode(&d, r.op)
	return d.Err() != nil
}

// meetsNullACL reports whether Apache, reading a multi, would come to a create
// with a null ACL. Any fault that it meets earlier does take a zxid. On the way
// it notes any create2.
func meetsNullACL(multi *request) bool {
	var op protocol.Op
	d := jute.NewDecoder(multi.body)
	for sawRead, sawWrite := false, false; !sawRead || !sawWrite; {
		code, more := protocol.DecodeMultiHeader(&d)
		if op.Decode(&d, code); !more || d.Err() != nil {
			break
		}
		multi.holdsCreate2 = multi.holdsCreate2 || code == protocol.OpCreate2
		switch code {
		case protocol.OpCreate, protocol.OpCreate2, protocol.OpCreateContainer:
			if op.Mode < protocol.Persistent || op.Mode > protocol.PersistentSequentialTTL {
				return false
			}
			if acl := jute.NewDecoder(op.ACL); acl.Int32() == -1 {
				return true
			}
			if sawWrite = true; op.Mode.IsTTL() {
				return false
			}
		case protocol.OpCreateTTL, protocol.OpDelete, protocol.OpSetData, protocol.OpCheck:
			sawWrite = true
		case protocol.OpGetData, protocol.OpGetChildren:
			sawRead = true
		default:
			return false
		}
	}
	return false
}
