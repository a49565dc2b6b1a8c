package quorum

import (
	"cmp"
	"fmt"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A Role is a server's part in the ensemble.
type Role int32

// The roles, numbered as in a vote.
const (
	Looking Role = iota
	Following
	Leading
	Observing
)

func (r Role) String() string { return [...]string{"looking", "follower", "leader", "observer"}[r] }

// A Candidate is a server and how recent its history is.
type Candidate struct {
	ID    int64
	Epoch int64
	Zxid  protocol.Zxid
}

func (c Candidate) compareHistory(other Candidate) int {
	return cmp.Or(cmp.Compare(c.Epoch, other.Epoch), cmp.Compare(c.Zxid, other.Zxid))
}

func (c Candidate) compare(other Candidate) int {
	return cmp.Or(c.compareHistory(other), cmp.Compare(c.ID, other.ID))
}

// A Vote is the one message of the election protocol.
type Vote struct {
	Role      Role
	Candidate Candidate
	Round     int64
	// Members is the sender's active membership, as text.
	Members []byte
}

const voteVersion = 2

// Append encodes the vote, without a frame length.
func (v *Vote) Append(b []byte) []byte {
	b = jute.AppendInt64(jute.AppendInt32(b, int32(v.Role)), v.Candidate.ID)
	b = jute.AppendInt64(jute.AppendInt64(b, int64(v.Candidate.Zxid)), v.Round)
	b = jute.AppendInt32(jute.AppendInt64(b, v.Candidate.Epoch), voteVersion)
	return jute.AppendString(b, v.Members)
}

// DecodeVote reads a vote, in the current form or one of the two older ones.
func DecodeVote(frame []byte) (Vote, error) {
	d := jute.NewDecoder(frame)
	var v Vote
	v.Role, v.Candidate.ID = Role(d.Int32()), d.Int64()
	v.Candidate.Zxid, v.Round = protocol.Zxid(d.Int64()), d.Int64()
	v.Candidate.Epoch = v.Candidate.Zxid.Epoch()
	if len(d.Rest()) > 0 {
		v.Candidate.Epoch = d.Int64()
		if d.Int32() >= voteVersion {
			v.Members = d.Buffer()
		}
	}
	if v.Role < Looking || v.Role > Observing {
		return v, fmt.Errorf("unknown server state %d", int32(v.Role))
	}
	return v, d.Err()
}
