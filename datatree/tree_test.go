package datatree_test

import (
	"strings"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestFreshTreeIsZooKeepers(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	equal(t, "digest", l.Digest(), 0x51c6d660)
	equal(t, "node count", l.NodeCount(), 5)
	equal(t, "root", l.node("/").Stat(), protocol.Stat{Cversion: -1, NumChildren: 1})
	equal(t, "descendants", l.node("").Descendants(), 3)
	l.Close()
	_, found := l.Find([]byte("/"))
	equal(t, "found after Close", found, false)
}

func TestEventsComeInOrderWithTheirACLs(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	l.submit(multi(withACL(create("/a", "", protocol.Ephemeral), entry(3, "world", "anyone")), set("/a", ""), set("/", "")))
	equalLists(t, "multi", l.events, []string{"1 /a 3", "4 / 31", "3 /a 3", "3 / 31"})
	l.must(withACL(versioned(protocol.OpSetACL, "/", 0), entry(15, "world", "anyone")))
	equalLists(t, "setACL", l.events, nil)
	l.submit(request(protocol.OpCloseSession, nil))
	equalLists(t, "closeSession", l.events, []string{"2 /a 3", "4 / 15"})
}

func TestSessions(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	for _, id := range []int64{7, -3, 5} {
		r := request(protocol.OpCreateSession, jute.AppendInt32(nil, int32(1000+id)))
		r.Session = id
		equal(t, "timeout", l.submit(r).TimeoutMs, int32(1000+id))
	}
	var ids []int64
	for id, listed := range l.Sessions() {
		timeout, _ := l.Session(id)
		equal(t, "timeout", timeout, listed)
		ids = append(ids, id)
	}
	equalLists(t, "ids", ids, []int64{-3, 5, 7})
}

func TestConfig(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	l.SetConfig([]byte("one"), 9, 77)
	equal(t, "stat", l.node(protocol.ConfigPath).Stat(), protocol.Stat{Mzxid: 9, Mtime: 77, Version: -1, Aversion: -1, DataLength: 3})
	result := l.apply(l.pending.Reconfig(nil, protocol.TxnHeader{Zxid: 12, TimeMs: 80}, []byte("four"))).Results[0]
	equal(t, "text", string(result.Data), "four")
	equal(t, "stat", result.Stat, protocol.Stat{Mzxid: 12, Mtime: 80, Version: -1, Aversion: -1, DataLength: 4})
	equalLists(t, "events", l.events, []string{"3 /zookeeper/config 1"})
	l.AdvanceTo(3)
	equal(t, "zxid", l.Zxid(), 12)
}

func TestApplyReportsDivergenceAndDamage(t *testing.T) {
	l, follower := newLeader(t, datatree.Options{}), newLeader(t, datatree.Options{})
	l.must(create("/missed", "", 0))
	txn := l.prepare(multi(create("/a", "", 0), create("/b", "", 0)))
	before := dump(t, follower.Tree)
	_, err := follower.Apply(txn[:len(txn)-20], nil)
	equal(t, "a cut transaction is refused", err != nil, true)
	equal(t, "tree", dump(t, follower.Tree), before)
	applied, err := follower.Apply(txn, nil)
	equal(t, "diverged", err == nil && applied.Diverged, true)
}

func TestDeepPaths(t *testing.T) {
	const depth = 1000
	l := newLeader(t, datatree.Options{})
	deepest := strings.Repeat("/d", depth)
	for i := 1; i <= depth; i++ {
		l.must(create(deepest[:2*i], "", 0))
	}
	equal(t, "descendants", l.node("/d").Descendants(), depth-1)
	equal(t, "digest after a reload", load(t, snapshotOf(l.Tree), 0, datatree.Options{}).Digest(), l.Digest())
}

func TestQuota(t *testing.T) {
	const limits, usage = "/zookeeper/quota/a/zookeeper_limits", "/zookeeper/quota/a/zookeeper_stats"
	var warned []string
	l := newLeader(t, datatree.Options{EnforceQuota: true, SoftQuota: func(path string) { warned = append(warned, path) }})
	expect := func(want string) { t.Helper(); equal(t, "usage", string(l.node(usage).Data()), want) }
	l.must(create("/a", "1", 0), create("/a/b", "22", 0), create("/ab", "", 0), create("/zookeeper/quota/a", "", 0),
		create(limits, "count=-1,bytes=5=;byteHardLimit=-1;countHardLimit=3", 0), create(usage, "junk", 0))
	expect("count=2,bytes=3")
	stat := l.node(usage).Stat()
	l.must(create("/a/b/c", "4444", protocol.Ephemeral), set("/ab", "outside the quota"))
	expect("count=3,bytes=7")
	equal(t, "stat of the usage", l.node(usage).Stat(), stat)
	equalLists(t, "soft limit", warned, []string{"/a"})
	equal(t, "hard count", l.submit(single(create("/a/d", "", 0))).Code, protocol.ErrQuotaExceeded)
	l.must(set(limits, "byteHardLimit=8"), set("/a", "11"))
	equal(t, "hard bytes", l.submit(single(set("/a", "111"))).Code, protocol.ErrQuotaExceeded)
	l.submit(request(protocol.OpCloseSession, nil))
	expect("count=2,bytes=4")

	l.must(create("/zookeeper/quota/a/b", "", 0), create("/zookeeper/quota/a/b/zookeeper_limits", "", 0), set("/a/b", "the nearest quota counts"))
	expect("count=2,bytes=4")
	l.must(set("/a/b", ""), set(usage, "=,count=x;;"), set("/a", "1"))
	l = lead(t, load(t, snapshotOf(l.Tree), l.zxid, datatree.Options{}))
	expect("count=2,bytes=1")
	l.must(set("/a", "not enforced here"), remove(limits), create("/a/d", "", 0))
	expect("count=2,bytes=17")
}

func FuzzApply(f *testing.F) {
	w, l := newWorkload(2, false), newLeader(f, withTTL)
	for range 60 {
		txn := l.prepare(w.request())
		l.apply(txn)
		f.Add(txn)
	}
	base := snapshotOf(l.Tree)
	f.Fuzz(func(t *testing.T, txn []byte) {
		tree := load(t, base, 0, withTTL)
		if _, err := tree.Apply(txn, nil); err != nil {
			equal(t, "tree after a refusal", dump(t, tree), dump(t, load(t, base, 0, withTTL)))
		}
		equal(t, "digest after a reload", load(t, snapshotOf(tree), 0, withTTL).Digest(), tree.Digest())
	})
}
