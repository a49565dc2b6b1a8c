package quorum_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

const threeVoters = "server.1=a:1:2\nserver.2=b:1:2\nserver.3=c:1:2"

// A script plays the other servers, as Apache would, and records the node's actions.
type script struct {
	testing.TB
	node    *quorum.Node
	now     time.Duration
	actions []string
	votes   []quorum.Vote
	dialled *link
}

type link struct {
	*script
	name    string
	backlog int
}

var packetNames = map[quorum.PacketType]string{
	quorum.Proposal: "PROPOSAL", quorum.Ack: "ACK", quorum.Commit: "COMMIT", quorum.Ping: "PING",
	quorum.NewLeader: "NEWLEADER", quorum.FollowerInfo: "FOLLOWERINFO", quorum.UpToDate: "UPTODATE",
	quorum.Diff: "DIFF", quorum.Trunc: "TRUNC", quorum.LeaderInfo: "LEADERINFO", quorum.AckEpoch: "ACKEPOCH",
}

func zxid(epoch, counter int64) protocol.Zxid {
	return protocol.EpochStart(epoch) + protocol.Zxid(counter)
}

func show(z protocol.Zxid) string { return fmt.Sprintf("%d:%d", z.Epoch(), int32(z.Counter())) }

// start runs server 2 of three, with a history that ends at 1:5.
func start(t testing.TB) *script {
	members, err := membership.Parse([]byte(threeVoters))
	if err != nil {
		t.Fatal(err)
	}
	s := &script{TB: t}
	s.node = quorum.New(
		quorum.Options{ID: 2, Tick: time.Second, InitLimit: 10, SyncLimit: 5, Log: zerolog.Nop()},
		quorum.Host{Network: s, Store: s, Service: s, Now: func() time.Duration { return s.now }},
		quorum.Recovered{Last: zxid(1, 5), AcceptedEpoch: 1, CurrentEpoch: 1, Members: members})
	s.node.Start()
	return s
}

func (s *script) note(format string, args ...any) {
	s.actions = append(s.actions, fmt.Sprintf(format, args...))
}

// expect settles the node and checks all that it did since the last check.
func (s *script) expect(want ...string) {
	s.Helper()
	if s.node.Settle(); !slices.Equal(s.actions, want) {
		s.Fatalf("the node did\n\t%s\nwant\n\t%s", strings.Join(s.actions, "\n\t"), strings.Join(want, "\n\t"))
	}
	s.actions = nil
}

func (s *script) skip() {
	s.node.Settle()
	s.actions = nil
}

func (s *script) pass(d time.Duration) {
	for end := s.now + d; s.now < end; s.now += 5 * time.Millisecond {
		s.node.Wake()
	}
}

// elect has the other two vote for a server.
func (s *script) elect(id int64, last protocol.Zxid) {
	for _, from := range []int64{1, 3} {
		s.node.ReceiveVote(from, quorum.Vote{Round: 1, Candidate: quorum.Candidate{ID: id, Epoch: 1, Zxid: last}})
	}
}

func (l *link) says(kind quorum.PacketType, z protocol.Zxid) {
	p := quorum.Packet{Type: kind, Zxid: z}
	switch kind {
	case quorum.Proposal:
		p.Data = txn(z).Data
	case quorum.LeaderInfo:
		p.Data = jute.AppendInt32(nil, 0x10000)
	case quorum.AckEpoch:
		p.Data = jute.AppendInt32(nil, 1)
	}
	l.node.Receive(l, p)
	l.node.LinkActive(l)
}

// learner connects as an Apache follower that has accepted an epoch.
func (s *script) learner(id, acceptedEpoch int64) *link {
	l := &link{script: s, name: fmt.Sprint(id)}
	s.node.Accept(l)
	info := jute.AppendInt64(jute.AppendInt32(jute.AppendInt64(nil, id), 0x10000), 0)
	s.node.Receive(l, quorum.Packet{Type: quorum.FollowerInfo, Zxid: zxid(acceptedEpoch, 0), Data: info})
	return l
}

func txn(z protocol.Zxid) quorum.Txn {
	header := protocol.TxnHeader{Zxid: z, Type: protocol.OpError}
	return quorum.Txn{Zxid: z, Data: jute.AppendInt32(header.Append(nil), -101)}
}

func (l *link) Send(p quorum.Packet) { l.note("%s: %s %s", l.name, packetNames[p.Type], show(p.Zxid)) }
func (l *link) Backlog() int         { return l.backlog }
func (l *link) Close()               { l.note("%s: close", l.name) }
func (l *link) String() string       { return l.name }

func (s *script) Dial(addresses []string) quorum.Link {
	s.dialled = &link{script: s, name: addresses[0][:1]}
	return s.dialled
}

func (s *script) Truncate(z protocol.Zxid) bool {
	s.note("truncate %s", show(z))
	return true
}

func (s *script) SendHistory(l quorum.Link, c quorum.Catchup) {
	s.note("%v: from disk after %s, a SNAP at %s or later", l, show(c.After), show(c.OpenWithSnapshot(0).Zxid))
}

func (s *script) SendVote(_ int64, v quorum.Vote)        { s.votes = append(s.votes, v) }
func (s *script) SetServers([]membership.Server)         {}
func (s *script) Dispatch()                              {}
func (s *script) Copy(_ protocol.Zxid, b []byte) []byte  { return slices.Clone(b) }
func (s *script) Append(t quorum.Txn)                    { s.note("log %s", show(t.Zxid)) }
func (s *script) Flush()                                 { s.note("flush") }
func (s *script) AdoptSnapshot()                         { s.note("adopt snapshot") }
func (s *script) KeepSnapshot()                          { s.note("keep snapshot") }
func (s *script) DiscardSnapshot()                       { s.note("discard snapshot") }
func (s *script) SetAcceptedEpoch(e int64)               { s.note("accepted epoch %d", e) }
func (s *script) SetCurrentEpoch(e int64)                { s.note("current epoch %d", e) }
func (s *script) SetMembers(_, _ *membership.Config)     { s.note("members") }
func (s *script) SetNextMembers(*membership.Config)      { s.note("next members") }
func (s *script) Apply(t quorum.Txn)                     { s.note("apply %s", show(t.Zxid)) }
func (s *script) Serve(role quorum.Role)                 { s.note("serve as %v", role) }
func (s *script) BarrierPassed(token any)                { s.note("pass %v", token) }
func (s *script) Joined(quorum.Learner)                  {}
func (s *script) FromLearner(quorum.Link, quorum.Packet) {}
func (s *script) FromLeader(quorum.Packet)               {}
