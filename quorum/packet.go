package quorum

import (
	"encoding/binary"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A PacketType says what a Packet is for.
type PacketType int32

// The packet types. All but the last two are Apache's.
const (
	Request           PacketType = 1
	Proposal          PacketType = 2
	Ack               PacketType = 3
	Commit            PacketType = 4
	Ping              PacketType = 5
	Revalidate        PacketType = 6
	Sync              PacketType = 7
	Inform            PacketType = 8
	CommitAndActivate PacketType = 9
	NewLeader         PacketType = 10
	FollowerInfo      PacketType = 11
	UpToDate          PacketType = 12
	Diff              PacketType = 13
	Trunc             PacketType = 14
	Snap              PacketType = 15
	ObserverInfo      PacketType = 16
	LeaderInfo        PacketType = 17
	AckEpoch          PacketType = 18
	InformAndActivate PacketType = 19
	// Keys carries the session password key, between gozk servers only.
	Keys PacketType = 0x677a01
	// ActiveMembers tells a syncing gozk learner what membership is committed.
	ActiveMembers PacketType = 0x677a02
)

// SnapTrailer is the string that ends the raw stream after a Snap packet.
const SnapTrailer = "BenWasHere"

// A Packet is one message on a Link. Packets have no outer length.
type Packet struct {
	Type PacketType
	Zxid protocol.Zxid
	Data []byte
	// Who holds the client's identities in a Request.
	Who []protocol.Identity
}

// Append encodes the packet.
func (p *Packet) Append(b []byte) []byte {
	b = jute.AppendInt64(jute.AppendInt32(b, int32(p.Type)), int64(p.Zxid))
	b = jute.AppendBuffer(b, p.Data)
	if p.Who == nil {
		return jute.AppendNull(b)
	}
	return protocol.AppendIdentities(b, p.Who)
}

// A PacketDecoder reads the packets of one link.
type PacketDecoder struct {
	*jute.Decoder
	// Runs of requests come from one client, so they can share its identities.
	who []protocol.Identity
}

// maxIdentityBytes bounds the identities of one request, as the stream's limit
// bounds each single value.
const maxIdentityBytes = 4 << 20

// Ready reports whether the next packet has arrived, or all of it but its identities.
func (d *PacketDecoder) Ready() bool {
	const beforeData, afterData = 16, 4
	rest := d.Rest()
	return len(rest) >= beforeData+afterData &&
		int(int32(binary.BigEndian.Uint32(rest[beforeData-4:]))) <= len(rest)-beforeData-afterData
}

// Next reads a packet. Check Err before using it.
func (d *PacketDecoder) Next() Packet {
	p := Packet{Type: PacketType(d.Int32()), Zxid: protocol.Zxid(d.Int64()), Data: d.Buffer()}
	count, start := d.Count(), d.Offset()
	for i := 0; i < count && d.Err() == nil; i++ {
		scheme, id := d.Buffer(), d.Buffer()
		if i < len(d.who) && d.who[i].Scheme == string(scheme) && d.who[i].ID == string(id) {
			continue
		}
		if i < len(d.who) {
			d.who = d.who[:i:i] // earlier packets keep the old array
		}
		d.who = append(d.who, protocol.Identity{Scheme: string(scheme), ID: string(id)})
		if d.Offset()-start > maxIdentityBytes {
			d.Fail(jute.ErrLength)
		}
	}
	if count > 0 && d.Err() == nil {
		p.Who = d.who[:count:count]
	}
	return p
}

const (
	protocolVersion = 0x10000
	// Apache ignores what follows the known fields of a greeting, so gozk
	// servers recognise each other there.
	gozkMark          = 0x676f7a6b
	flagWantsSnapshot = 1
)

// greeting is the data of FollowerInfo and ObserverInfo.
type greeting struct {
	id             int64
	membersVersion int64
	native         bool
	wantsSnapshot  bool
}

func (g greeting) encode() []byte {
	b := jute.AppendInt32(jute.AppendInt64(nil, g.id), protocolVersion)
	b = jute.AppendInt32(jute.AppendInt64(b, g.membersVersion), gozkMark)
	if g.wantsSnapshot {
		return jute.AppendInt32(b, flagWantsSnapshot)
	}
	return jute.AppendInt32(b, 0)
}

func decodeGreeting(data []byte) (g greeting, ok bool) {
	d := jute.NewDecoder(data)
	g.id = d.Int64()
	ok = d.Int32() >= protocolVersion
	g.membersVersion = d.Int64()
	g.native = d.Int32() == gozkMark
	g.wantsSnapshot = g.native && d.Int32()&flagWantsSnapshot != 0
	return g, ok
}

func encodeLeaderInfo() []byte {
	return jute.AppendInt32(jute.AppendInt32(nil, protocolVersion), gozkMark)
}

func leaderIsNative(leaderInfo []byte) bool {
	d := jute.NewDecoder(leaderInfo)
	d.Int32()
	return d.Int32() == gozkMark
}
