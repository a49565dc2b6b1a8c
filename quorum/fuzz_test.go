package quorum_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
)

// FuzzPackets feeds a byte stream to a leader and to a follower.
func FuzzPackets(f *testing.F) {
	var stream []byte
	for _, p := range []quorum.Packet{
		{Type: quorum.Trunc, Zxid: zxid(1, 5)},
		{Type: quorum.NewLeader, Zxid: zxid(2, 0), Data: []byte(threeVoters)},
		{Type: quorum.UpToDate},
		{Type: quorum.Proposal, Zxid: zxid(2, 1), Data: txn(zxid(2, 1)).Data},
		{Type: quorum.Commit, Zxid: zxid(2, 1)},
		{Type: quorum.Inform, Zxid: zxid(2, 2), Data: txn(zxid(2, 2)).Data},
		{Type: quorum.Ack, Zxid: zxid(2, 1)},
		{Type: quorum.FollowerInfo, Data: jute.AppendInt32(jute.AppendInt64(nil, 3), 0x10000)},
		{Type: quorum.Request, Data: []byte("x"), Who: []protocol.Identity{{Scheme: "ip", ID: "::1"}}},
	} {
		stream = p.Append(stream)
		f.Add(p.Append(nil))
		f.Add(bytes.Clone(stream))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		follower, toLeader := following(t)
		leader, fromFollower := leading(t)
		leader.propose()
		fresh := &link{script: leader}
		leader.node.Accept(fresh)
		d := quorum.PacketDecoder{Decoder: jute.NewStreamDecoder(bytes.NewReader(data), 1<<16)}
		for p := d.Next(); d.Err() == nil; p = d.Next() {
			encoded := jute.NewDecoder(p.Append(nil))
			if again := (&quorum.PacketDecoder{Decoder: &encoded}).Next(); !reflect.DeepEqual(p, again) {
				t.Fatalf("%+v came back as %+v", p, again)
			}
			follower.node.Receive(toLeader, p)
			follower.node.Settle()
			leader.node.Receive(fromFollower, p)
			leader.node.Receive(fresh, p)
			leader.node.Settle()
		}
	})
}

func FuzzVote(f *testing.F) {
	seed := quorum.Vote{Role: quorum.Leading, Candidate: quorum.Candidate{ID: 3}, Round: 1, Members: []byte(threeVoters)}
	f.Add(seed.Append(nil))
	f.Add(seed.Append(nil)[:28])
	f.Fuzz(func(t *testing.T, frame []byte) {
		vote, err := quorum.DecodeVote(frame)
		if err != nil {
			return
		}
		if again, err := quorum.DecodeVote(vote.Append(nil)); err != nil || !bytes.Equal(again.Append(nil), vote.Append(nil)) {
			t.Fatalf("%+v came back as %+v, %v", vote, again, err)
		}
		s := start(t)
		for from := range int64(5) {
			s.node.ReceiveVote(from, vote)
			s.node.Settle()
		}
	})
}
