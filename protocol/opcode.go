// Package protocol holds ZooKeeper's client and transaction records.
//
// A client frame is an int32 length and a payload. A request payload is an xid,
// an [Opcode] and a body. A reply payload is an xid, a [Zxid], a [Code] and, on
// success, a body. A transaction is a [TxnHeader], a body and an optional tree
// digest; the same bytes go to the log and to every peer.
//
// Decoded byte slices point into the decoder's input.
package protocol

// An Opcode names a request or a transaction type.
type Opcode int32

// The opcodes of ZooKeeper 3.9.
const (
	OpCloseSession         Opcode = -11
	OpCreateSession        Opcode = -10
	OpError                Opcode = -1
	OpCreate               Opcode = 1
	OpDelete               Opcode = 2
	OpExists               Opcode = 3
	OpGetData              Opcode = 4
	OpSetData              Opcode = 5
	OpGetACL               Opcode = 6
	OpSetACL               Opcode = 7
	OpGetChildren          Opcode = 8
	OpSync                 Opcode = 9
	OpPing                 Opcode = 11
	OpGetChildren2         Opcode = 12
	OpCheck                Opcode = 13
	OpMulti                Opcode = 14
	OpCreate2              Opcode = 15
	OpReconfig             Opcode = 16
	OpCheckWatches         Opcode = 17
	OpRemoveWatches        Opcode = 18
	OpCreateContainer      Opcode = 19
	OpDeleteContainer      Opcode = 20
	OpCreateTTL            Opcode = 21
	OpMultiRead            Opcode = 22
	OpAuth                 Opcode = 100
	OpSetWatches           Opcode = 101
	OpSASL                 Opcode = 102
	OpGetEphemerals        Opcode = 103
	OpGetAllChildrenNumber Opcode = 104
	OpSetWatches2          Opcode = 105
	OpAddWatch             Opcode = 106
	OpWhoAmI               Opcode = 107
)

// IsCreate reports whether the opcode makes a znode.
func (o Opcode) IsCreate() bool {
	return o == OpCreate || o == OpCreate2 || o == OpCreateContainer || o == OpCreateTTL
}

// IsWrite reports whether a client's request of this kind becomes a transaction.
func (o Opcode) IsWrite() bool {
	switch o {
	case OpDelete, OpSetData, OpSetACL, OpMulti, OpReconfig, OpCloseSession:
		return true
	default:
		return o.IsCreate()
	}
}

// Xids with a fixed meaning.
const (
	XidEvent      int32 = -1
	XidPing       int32 = -2
	XidAuth       int32 = -4
	XidSetWatches int32 = -8
)

// A CreateMode is the flags field of a create request: an enumeration, not bits.
type CreateMode int32

// The create modes.
const (
	Persistent CreateMode = iota
	Ephemeral
	PersistentSequential
	EphemeralSequential
	Container
	PersistentTTL
	PersistentSequentialTTL
)

// IsEphemeral reports whether the znode belongs to its session.
func (m CreateMode) IsEphemeral() bool { return m == Ephemeral || m == EphemeralSequential }

// IsSequential reports whether the name gets a sequence suffix.
func (m CreateMode) IsSequential() bool {
	return m == PersistentSequential || m == EphemeralSequential || m == PersistentSequentialTTL
}

// IsTTL reports whether the znode has a time to live.
func (m CreateMode) IsTTL() bool { return m == PersistentTTL || m == PersistentSequentialTTL }
