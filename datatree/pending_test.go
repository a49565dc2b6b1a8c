package datatree_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

var withTTL = datatree.Options{TTLEnabled: true}

func TestTransactionsDoNotDependOnWhenTheyAreApplied(t *testing.T) {
	for seed := range 40 {
		o := datatree.Options{TTLEnabled: true, NoCloseSessionPaths: seed%4 == 1, NoDigest: seed%5 == 1, MaxTxnBytes: seed % 3 * 300}
		w, prompt, lagging := newWorkload(seed, seed%2 == 0), newLeader(t, o), newLeader(t, o)
		var proposed [][]byte
		for i := range 600 {
			r := w.request()
			want, got := prompt.prepare(r), lagging.prepare(r)
			clear(r.Body)
			if !bytes.Equal(got, want) {
				t.Fatalf("seed %d, request %d:\n got %q\nwant %q", seed, i, got, want)
			}
			prompt.apply(want)
			proposed = append(proposed, got)
			if w.IntN(1+seed) == 0 {
				n := w.IntN(len(proposed) + 1)
				for _, txn := range proposed[:n] {
					lagging.apply(txn)
				}
				proposed = proposed[n:]
			}
		}
		for _, txn := range proposed {
			lagging.apply(txn)
		}
		equal(t, "snapshots are identical", bytes.Equal(snapshotOf(lagging.Tree), snapshotOf(prompt.Tree)), true)
	}
}

func TestFirstFailureWins(t *testing.T) {
	l := newLeader(t, withTTL)
	l.must(create("/p", "", 0), create("/p/c", "", 0), create("/e", "", protocol.Ephemeral),
		withACL(create("/locked", "", 0), entry(protocol.PermAll, "ip", "10.0.0.1")))
	null := func(op protocol.Op) protocol.Op { op.Path = nil; return op }
	const expired, onLocal = protocol.ErrSessionExpired, protocol.ErrEphemeralOnLocalSession
	for i, c := range []struct {
		op       protocol.Op
		rejected bool // the session is
		want     protocol.Code
	}{
		{create("x", "", 7), true, protocol.ErrBadArguments},
		{create("/x", "", protocol.PersistentTTL), true, protocol.ErrBadArguments},
		{createTTL("/x", protocol.PersistentTTL, 0), true, protocol.ErrBadArguments},
		{createTTL("/x", protocol.PersistentTTL, 1<<40), true, protocol.ErrBadArguments},
		{createTTL("/x", protocol.Persistent, -1), false, protocol.ErrBadArguments},
		{create("x", "", 0), true, expired},
		{create("x", "", protocol.Ephemeral), true, onLocal},
		{withACL(create("x", "", 0)), false, protocol.ErrBadArguments},
		{null(create("", "", 0)), false, protocol.ErrMarshalling},
		{withACL(create("/no/x", "", 0)), false, protocol.ErrInvalidACL},
		{create("/p//x", "", 0), false, protocol.ErrNoNode},
		{create("/locked/", "", 0), false, protocol.ErrNoAuth},
		{create("/p/", "", 0), false, protocol.ErrBadArguments},
		{create("//p", "", 0), false, protocol.ErrBadArguments},
		{create("/", "", 0), false, protocol.ErrNodeExists},
		{create("/e/x", "", 0), false, protocol.ErrNoChildrenForEphemerals},
		{remove("/"), true, expired},
		{remove("/zookeeper/quota"), false, protocol.ErrBadArguments},
		{null(remove("")), false, protocol.ErrMarshalling},
		{remove("/locked/x"), false, protocol.ErrNoAuth},
		{remove("/p/"), false, protocol.ErrNoNode},
		{versioned(protocol.OpDelete, "/p", 4), false, protocol.ErrBadVersion},
		{remove("/p"), false, protocol.ErrNotEmpty},
		{set("/p/", ""), false, protocol.ErrBadArguments},
		{null(set("", "")), false, protocol.ErrBadArguments},
		{versioned(protocol.OpSetData, "/locked", 4), false, protocol.ErrNoAuth},
		{set(protocol.ConfigPath, ""), false, protocol.ErrNoAuth},
		{withACL(versioned(protocol.OpSetACL, "/no", 4)), false, protocol.ErrInvalidACL},
		{versioned(protocol.OpSetACL, "/p", 4), false, protocol.ErrBadVersion},
		{versioned(protocol.OpCheck, "/p", 0), false, protocol.ErrUnimplemented},
	} {
		r := single(c.op)
		if c.rejected {
			r.SessionCode, r.EphemeralCode = expired, onLocal
		}
		applied := l.submit(r)
		equal(t, fmt.Sprint("case ", i), applied.Code, c.want)
		equal(t, "an error has a digest", applied.HasDigest, false)
	}
	disabled := newLeader(t, datatree.Options{}).submit(single(createTTL("/x", protocol.PersistentTTL, 0)))
	equal(t, "TTL while disabled", disabled.Code, protocol.ErrUnimplemented)
}

func TestMulti(t *testing.T) {
	l := newLeader(t, withTTL)
	outcome := func(r datatree.Request) (text string) {
		applied := l.submit(r)
		for _, result := range applied.Results {
			text += fmt.Sprintf("%d:%d:%s:%d ", result.Type, result.Code, result.Path, result.Stat.Version)
		}
		return fmt.Sprint(text, int(applied.Code))
	}
	sequential := create("/s", "", protocol.PersistentSequential)
	sequential.Code = protocol.OpCreate2
	equal(t, "failed", outcome(multi(sequential, remove("/no"), set("/", ""))), "-1:0::0 -1:-101::0 -1:-2::0 0")
	equalLists(t, "its events", l.events, nil)
	equal(t, "steps", outcome(multi(sequential, set("/", "a"), set("/", "b"), versioned(protocol.OpCheck, "/", 2))),
		"1:0:/s0000000000:0 5:0:/:1 5:0:/:2 13:0:/:0 0")
	keep := multi(sequential, createTTL("/plain", protocol.Persistent, 5), createTTL("/box", protocol.Container, 5))
	keep.KeepCreate2 = true
	equal(t, "types", outcome(keep), "15:0:/s0000000001:0 1:0:/plain:0 19:0:/box:0 0")
	equal(t, "empty", outcome(multi()), "0")
	equal(t, "unknown mode", outcome(multi(set("/", ""), create("/x", "", 9))), "-5")
	equal(t, "a read", outcome(multi(versioned(protocol.OpGetData, "/", 0))), "-5")
}

func TestOversizedTransactionFailsWithoutEffect(t *testing.T) {
	l := newLeader(t, datatree.Options{MaxTxnBytes: 200})
	big := create("/a", strings.Repeat("x", 200), 0)
	proposed := [][]byte{l.prepare(single(big)), l.prepare(multi(big)), l.prepare(single(create("/a", "", 0)))}
	for i, want := range []protocol.Code{protocol.ErrBadArguments, protocol.ErrBadArguments, protocol.OK} {
		equal(t, "code", l.apply(proposed[i]).Code, want)
	}
}

func TestClosingASessionWithManyEphemeralsTakesOneSmallTransaction(t *testing.T) {
	const limit = 4000
	l := newLeader(t, datatree.Options{MaxTxnBytes: limit})
	l.submit(request(protocol.OpCreateSession, jute.AppendInt32(nil, 100)))
	var proposed [][]byte
	for i := range 2000 {
		if txn := l.prepare(single(create(fmt.Sprint("/e", i), "", protocol.Ephemeral))); i < 1000 {
			l.apply(txn)
		} else {
			proposed = append(proposed, txn)
		}
	}
	// Two of them change hands meanwhile.
	proposed = append(proposed, l.prepare(multi(remove("/e999"), create("/e999", "", 0))),
		l.prepare(multi(remove("/e500"), create("/e500", "", 0))))
	for _, txn := range append(proposed, l.prepare(request(protocol.OpCloseSession, nil))) {
		equal(t, "code", l.apply(txn).Code, protocol.OK)
		equal(t, "within the limit", len(txn) <= limit, true)
	}
	equalLists(t, "left", childrenOf(t, l.node("/")), []string{"e500", "e999", "zookeeper"})
	equal(t, "sessions", l.SessionCount(), 0)
}

func TestDeleteContainerSeesProposals(t *testing.T) {
	l := newLeader(t, withTTL)
	l.must(create("/box", "", protocol.Container), create("/box/x", "", 0), createTTL("/ttl", protocol.PersistentTTL, 3), remove("/box/x"))
	l.zxid += 10
	equalLists(t, "due", sorted(l.Expired(int64(l.zxid), 0, 10)), []string{"/box", "/ttl"})
	equal(t, "due within a limit", len(l.Expired(int64(l.zxid), 0, 1)), 1)
	refresh := l.prepare(multi(create("/box/y", "", 0), set("/ttl", "")))
	box := l.prepare(request(protocol.OpDeleteContainer, []byte("/box")))
	ttl := l.prepare(request(protocol.OpDeleteContainer, []byte("/ttl")))
	l.apply(refresh)
	equal(t, "container", l.apply(box).Code, protocol.ErrNotEmpty)
	equal(t, "TTL node", l.apply(ttl).Code, protocol.ErrBadVersion)
}

func TestCreatesEphemeral(t *testing.T) {
	plain, owned := create("/a", "", 0), create("/a", "", protocol.EphemeralSequential)
	var got []bool
	for _, r := range []datatree.Request{single(plain), single(owned), multi(plain), multi(plain, owned), single(set("/", ""))} {
		got = append(got, datatree.CreatesEphemeral(r.Type, r.Body))
	}
	equalLists(t, "verdicts", got, []bool{false, true, false, true, false})
}

func TestCommonWritesDoNotAllocate(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	l.must(create("/a", "", 0))
	write := set("/a", strings.Repeat("x", 256))
	w := writer{l: l}
	requests := []datatree.Request{
		single(write), single(create("/a/e", "", protocol.Ephemeral)), single(remove("/a/e")),
		multi(slices.Repeat([]protocol.Op{write}, 10)...),
	}
	equal(t, "allocations", testing.AllocsPerRun(100, func() { w.write(requests) }), 0)
}

func FuzzPrepare(f *testing.F) {
	w := newWorkload(1, true)
	for range 40 {
		r := w.request()
		f.Add(int8(r.Type), r.Body)
	}
	f.Fuzz(func(t *testing.T, kind int8, body []byte) {
		l := newLeader(t, datatree.Options{TTLEnabled: true, EnforceQuota: true, ExtraSchemes: []string{"sasl", "x509"}})
		l.must(create("/a", "", protocol.Container), create("/a/b", "", protocol.Ephemeral))
		r := request(protocol.Opcode(kind), body)
		r.Who = []protocol.Identity{local, alice}
		datatree.CreatesEphemeral(r.Type, body)
		first, second := l.prepare(r), l.prepare(r)
		for _, txn := range [][]byte{first, second} {
			for _, result := range l.apply(txn).Results {
				equal(t, "a prepared step applies", result.Code == protocol.OK || result.Type == protocol.OpError, true)
			}
		}
		equal(t, "digest after a reload", load(t, snapshotOf(l.Tree), l.zxid, withTTL).Digest(), l.Digest())
	})
}
