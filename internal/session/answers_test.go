package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func multi(ops ...protocol.Op) []byte { return frame(protocol.OpMulti, protocol.AppendMulti(nil, ops)) }

// The values are Apache's.
func TestWhichMalformedWritesTakeAZxid(t *testing.T) {
	good, nullACL, badMode := createOp("/a", protocol.Persistent), createOp("/a", protocol.Persistent), createOp("/a", 7)
	nullACL.ACL = jute.AppendNull(nil)
	for name, test := range map[string]struct {
		frame []byte
		zxids protocol.Zxid
	}{
		"a short create":               {frame(protocol.OpCreate, good.Append(nil)[:9]), 0},
		"an empty setData":             {frame(protocol.OpSetData, nil), 0},
		"an empty reconfig":            {frame(protocol.OpReconfig, nil), 0},
		"an empty sync":                {frame(protocol.OpSync, nil), 0},
		"a delete of null":             {opFrame(protocol.Op{Code: protocol.OpDelete}), 1},
		"an empty multi body":          {frame(protocol.OpMulti, nil), 1},
		"a null ACL in a multi":        {multi(good, nullACL), 0},
		"a bad mode before a null ACL": {multi(badMode, nullACL), 1},
	} {
		t.Run(name, func(t *testing.T) {
			replies := newRig(t).open().call(create("/before"), test.frame, create("/after"))
			if len(replies) != 3 || replies[1].Code != protocol.ErrMarshalling || replies[2].Code != protocol.OK {
				t.Fatalf("got %+v, want a marshalling error between two successes", replies)
			}
			if got := replies[1].Zxid - replies[0].Zxid; got != test.zxids {
				t.Errorf("it took %d zxids, want %d", got, test.zxids)
			}
		})
	}
}

func TestACLIDsAreStoredAsJavaDecodesThem(t *testing.T) {
	digest := func(id string) protocol.ACL {
		return protocol.ACL{Perms: protocol.PermAll, Identity: protocol.Identity{Scheme: "digest", ID: id}}
	}
	op := createOp("/a", protocol.Persistent)
	op.ACL = protocol.AppendACL(nil, append(protocol.OpenACL(), digest("\xff:x"), digest("\xc3:x")))
	replies := newRig(t).open().call(opFrame(op), frame(protocol.OpGetACL, jute.AppendString(nil, "/a")))
	d := jute.NewDecoder(replies[1].Body)
	if got, want := protocol.DecodeACL(&d), append(protocol.OpenACL(), digest("\ufffd:x")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func setWatches(lists ...[]byte) []byte {
	return frame(protocol.OpSetWatches, slices.Concat(append([][]byte{jute.AppendInt64(nil, 0)}, lists...)...))
}

func paths(list ...string) []byte { return jute.AppendStrings(nil, list) }

func TestOddRequests(t *testing.T) {
	null := jute.AppendNull(nil)
	private := createOp("/private", protocol.Persistent)
	private.ACL = protocol.AppendACL(nil, []protocol.ACL{{Perms: protocol.PermAll, Identity: protocol.Identity{Scheme: "ip", ID: "10.0.0.1"}}})
	for name, test := range map[string]struct {
		frame []byte
		want  string
	}{
		"descendants of the empty path": {frame(protocol.OpGetAllChildrenNumber, jute.AppendString(nil, "")), `0 "\x00\x00\x00\x06"`},
		"a control character is blank":  {frame(protocol.OpGetEphemerals, jute.AppendString(nil, "\x01")), fmt.Sprintf("0 %q", paths("/e"))},
		"a no-break space is not":       {frame(protocol.OpGetEphemerals, jute.AppendString(nil, "\u00a0")), fmt.Sprintf("0 %q", paths())},
		"checkWatches of null":          {opFrame(protocol.Op{Code: protocol.OpCheckWatches, WatchKind: 3}), `-121 ""`},
		"setWatches with a null list":   {setWatches(paths("/gone"), null, paths("/e")), `event 2 /gone, -5 ""`},
		"setWatches with a null path":   {setWatches(paths(), paths("/e"), slices.Concat(jute.AppendInt32(nil, 1), null)), `event 1 /e, -5 ""`},
		"setWatches needs READ":         {setWatches(paths("/private", "/e"), paths("/private"), paths("/private")), `event 3 /e, 0 ""`},
		"SASL that is not set up":       {frame(protocol.OpSASL, jute.AppendString(nil, "")), `0 "\xff\xff\xff\xff"`},
		"SASL with no token":            {frame(protocol.OpSASL, null), "closed"},
		"createSession":                 {frame(protocol.OpCreateSession, jute.AppendInt32(nil, 1000)), `-6 "", closed`},
		"deleteContainer":               {frame(protocol.OpDeleteContainer, []byte("/private")), `-6 "", closed`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRig(t).open()
			w.call(opFrame(createOp("/e", protocol.Ephemeral)), opFrame(private))
			var got []string
			for _, reply := range w.call(test.frame) {
				if event, _ := reply.Event(); reply.Xid == protocol.XidEvent {
					got = append(got, fmt.Sprintf("event %d %s", event.Type, event.Path))
				} else {
					got = append(got, fmt.Sprintf("%d %q", reply.Code, reply.Body))
				}
			}
			if w.conn.Closed() {
				got = append(got, "closed")
			}
			if got := strings.Join(got, ", "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
