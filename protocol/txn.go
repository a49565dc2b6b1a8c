package protocol

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gozk/gozk/jute"
)

// DigestVersion names the way in which the tree digest is computed.
const DigestVersion = 2

// DigestSize is the encoded size of a transaction's digest trailer.
const DigestSize = 12

// NextCversion, as a create's Version, means one more than the parent has.
const NextCversion = -1

// A Step is the body of a transaction that is not a multi or about a session,
// or one entry of a multi. Its type decides which other fields are encoded.
type Step struct {
	Type Opcode
	// Version is the new version or aversion; of a create, the parent's cversion.
	Version    int32
	Path, Data []byte
	ACL        EncodedACL
	TTL        int64
	Code       Code
	Ephemeral  bool
}

// Append encodes the body.
func (s *Step) Append(b []byte) []byte {
	if s.Type == OpError {
		return jute.AppendInt32(b, int32(s.Code))
	}
	b = jute.AppendString(b, s.Path)
	switch s.Type {
	case OpCreate, OpCreate2:
		b = jute.AppendBool(append(jute.AppendBuffer(b, s.Data), s.ACL...), s.Ephemeral)
	case OpCreateContainer, OpCreateTTL:
		b = append(jute.AppendBuffer(b, s.Data), s.ACL...)
	case OpSetData, OpReconfig:
		b = jute.AppendBuffer(b, s.Data)
	case OpSetACL:
		b = append(b, s.ACL...)
	case OpDelete, OpDeleteContainer:
		return b
	}
	b = jute.AppendInt32(b, s.Version)
	if s.Type == OpCreateTTL {
		b = jute.AppendInt64(b, s.TTL)
	}
	return b
}

// AppendEntry encodes the step as one entry of a multi, which is a vector of them.
func (s *Step) AppendEntry(b []byte) []byte {
	b, mark := jute.BeginBuffer(jute.AppendInt32(b, int32(s.Type)))
	return jute.EndBuffer(s.Append(b), mark)
}

func (s *Step) decode(d *jute.Decoder) {
	switch s.Type {
	case OpError:
		s.Code = Code(d.Int32())
	case OpCreate, OpCreate2:
		s.Path, s.Data, s.ACL, s.Ephemeral = d.Buffer(), d.Buffer(), TakeACL(d), d.Bool()
		if s.Type == OpCreate && len(d.Rest()) == 0 { // logged before ZooKeeper 3.4
			s.Version = NextCversion
		} else {
			s.Version = d.Int32()
		}
	case OpCreateContainer:
		s.Path, s.Data, s.ACL, s.Version = d.Buffer(), d.Buffer(), TakeACL(d), d.Int32()
	case OpCreateTTL:
		s.Path, s.Data, s.ACL, s.Version, s.TTL = d.Buffer(), d.Buffer(), TakeACL(d), d.Int32(), d.Int64()
	case OpDelete, OpDeleteContainer:
		s.Path = d.Buffer()
	case OpSetData, OpReconfig:
		s.Path, s.Data, s.Version = d.Buffer(), d.Buffer(), d.Int32()
	case OpSetACL:
		s.Path, s.ACL, s.Version = d.Buffer(), TakeACL(d), d.Int32()
	case OpCheck:
		s.Path, s.Version = d.Buffer(), d.Int32()
	default:
		d.Fail(fmt.Errorf("unknown transaction type %d", s.Type))
	}
}

// AppendDigest ends a transaction with the digest of the tree after it.
func AppendDigest(b []byte, digest uint64) []byte {
	return jute.AppendInt64(jute.AppendInt32(b, DigestVersion), int64(digest))
}

// A Txn is a decoded transaction.
type Txn struct {
	TxnHeader
	// Steps has each entry of a multi, a delete for each path that a closeSession
	// lists, nothing for a createSession, and otherwise the one body.
	Steps     []Step
	TimeoutMs int32 // of a createSession
	Digest    uint64
	HasDigest bool // of DigestVersion; others are ignored
}

// Decode reads a whole transaction, reusing the memory of Steps.
func (t *Txn) Decode(b []byte) error {
	d := jute.NewDecoder(b)
	clear(t.Steps)
	*t = Txn{TxnHeader: DecodeTxnHeader(&d), Steps: t.Steps[:0]}
	switch t.Type {
	case OpCreateSession:
		t.TimeoutMs = d.Int32()
	case OpCloseSession:
		t.decodeClosedPaths(&d)
	case OpMulti:
		for n := d.Count(); n > 0 && d.Err() == nil; n-- {
			step, body := t.addStep(Opcode(d.Int32())), jute.NewDecoder(d.Buffer())
			if step.decode(&body); body.Err() != nil {
				d.Fail(body.Err())
			}
		}
	default:
		t.addStep(t.Type).decode(&d)
	}
	if len(d.Rest()) > 0 {
		t.HasDigest, t.Digest = d.Int32() == DigestVersion, uint64(d.Int64())
	}
	if d.Err() != nil {
		return fmt.Errorf("malformed transaction %v of type %d: %w", t.Zxid, t.Type, d.Err())
	}
	return nil
}

func (t *Txn) addStep(kind Opcode) *Step {
	t.Steps = slices.Grow(t.Steps, 1)[:len(t.Steps)+1] // Decode has cleared it
	step := &t.Steps[len(t.Steps)-1]
	step.Type = kind
	return step
}

// The list is optional. A lone digest cannot be mistaken for it: as a list, it
// would be two empty paths.
func (t *Txn) decodeClosedPaths(d *jute.Decoder) {
	rest := d.Rest()
	if len(rest) == 0 || len(rest) == DigestSize && binary.BigEndian.Uint32(rest) == DigestVersion {
		return
	}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		t.addStep(OpDelete).decode(d)
	}
}
