package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// The kinds of watch that requests name.
const persistentWatch, dataWatches, anyWatches = 0, 2, 3

// OpcodeWorkloads has the requests that the usual workloads lack, other than
// those that need a privilege or open and close sessions.
func OpcodeWorkloads() []Workload {
	repeated := func(name, title string, build func(*Tree) *request) Workload {
		return Workload{name, title, 16, 64, func(t *Tree, _ int) script { return atRandom(t, build(t)) }}
	}
	return []Workload{
		repeated("exists", "exists", func(t *Tree) *request {
			return opRequest("exists", childOp(protocol.OpExists, t.dataDir()), statOf(t.value))
		}),
		repeated("get-acl", "getACL", func(t *Tree) *request {
			return opRequest("getACL", childOp(protocol.OpGetACL, t.dataDir()), exactly(openACL()), statOf(t.value))
		}),
		repeated("set-acl", "setACL", func(t *Tree) *request {
			return opRequest("setACL", childOp(protocol.OpSetACL, t.dataDir()), statOf(t.value))
		}),
		repeated("count", "getAllChildrenNumber", func(t *Tree) *request {
			op := protocol.Op{Code: protocol.OpGetAllChildrenNumber, Path: []byte(t.listDir())}
			return opRequest("getAllChildrenNumber", op, exactly(jute.AppendInt32(nil, int32(t.listed()))))
		}),
		repeated("sync", "sync", func(t *Tree) *request {
			return opRequest("sync", childOp(protocol.OpSync, t.dataDir()), childOf(t.dataDir()))
		}),
		repeated("multi-read", "multiRead of 10 gets", func(t *Tree) *request {
			return multiRequest(protocol.OpMultiRead, childOp(protocol.OpGetData, t.dataDir()), dataOf(t.value)...)
		}),
		repeated("check", "multi of 10 checks", func(t *Tree) *request {
			return multiRequest(protocol.OpMulti, childOp(protocol.OpCheck, t.dataDir()))
		}),
		repeated("ping", "ping", func(*Tree) *request { return fixedXid("ping", protocol.XidPing, protocol.OpPing, nil) }),
		repeated("auth", "addAuth", func(*Tree) *request {
			body := jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), "bench:password")
			return fixedXid("addAuth", protocol.XidAuth, protocol.OpAuth, body)
		}),
		repeated("who-am-i", "whoAmI", whoAmIRequest),
		repeated("set-watches", "setWatches of 10", func(t *Tree) *request { return setWatchesRequest(t, protocol.OpSetWatches, 2) }),
		repeated("set-watches2", "setWatches2 of 10", func(t *Tree) *request { return setWatchesRequest(t, protocol.OpSetWatches2, 4) }),
		{"list2", "getChildren2", 16, 4, func(t *Tree, _ int) script {
			return atRandom(t, listRequest(protocol.OpGetChildren2, t.listDir(), t.listed(), t.listed(), statOf(nil)))
		}},
		{"create2", "create2 and delete", 16, 64, createScript(protocol.OpCreate2, protocol.Persistent)},
		{"container", "createContainer and delete", 16, 64, createScript(protocol.OpCreateContainer, protocol.Container)},
		{"ttl", "createTTL and delete", 16, 64, createScript(protocol.OpCreateTTL, protocol.PersistentTTL)},
		{"get-ephemerals", "getEphemerals", 16, 64, getEphemeralsScript},
		{"add-watch", "addWatch and removeWatches", 16, 64, func(t *Tree, _ int) script {
			add := watchRequest(t, "addWatch", protocol.OpAddWatch, persistentWatch, exactly(jute.AppendInt32(nil, 0)))
			return cycle(newPicker(t.Znodes).pick, add, watchRequest(t, "removeWatches", protocol.OpRemoveWatches, anyWatches))
		}},
		{"check-watches", "watching get and checkWatches", 16, 64, func(t *Tree, _ int) script {
			check := watchRequest(t, "checkWatches", protocol.OpCheckWatches, dataWatches)
			return cycle(newPicker(t.Znodes).pick, getRequest(t.dataDir(), t.value, true), check)
		}},
	}
}

func mixWorkloads() []Workload {
	workloads := []Workload{
		{"list-changing", "create, list, delete, list", 16, 4, changingListScript},
		{"mix-raftkeeper", "RaftKeeper's mix", 16, 64, func(t *Tree, c int) script {
			createAndDelete := createScript(protocol.OpCreate, protocol.Persistent)(t, c)
			return mixOf(share{45, getScript(t, c)}, share{45, listScript(t, c)}, share{8, setScript(t, c)}, share{1, createAndDelete})
		}},
	}
	for reads := 20; reads < 100; reads += 20 {
		title := fmt.Sprintf("%d%% get, %d%% set", reads, 100-reads)
		workloads = append(workloads, Workload{fmt.Sprint("mix-", reads), title, 16, 64, mixScript(reads)})
	}
	return workloads
}

func fixedXid(name string, xid int32, code protocol.Opcode, body []byte) *request {
	r := newRequest(name, code, body, madeOf())
	r.xid = xid
	return r
}

func whoAmIRequest(*Tree) *request {
	return newRequest("whoAmI", protocol.OpWhoAmI, nil, func(reply []byte) bool {
		d := jute.NewDecoder(reply)
		identities := d.Count()
		for i := 0; i < 2*identities && d.Err() == nil; i++ {
			d.Buffer()
		}
		return identities > 0 && d.Err() == nil && d.AtEOF()
	})
}

func watchRequest(t *Tree, name string, code protocol.Opcode, kind int32, reply ...shape) *request {
	return opRequest(name, protocol.Op{Code: code, Path: childPath(t.dataDir()), WatchKind: kind}, reply...)
}

// setWatchesRequest has seen every zxid, so none of its data watches fires.
func setWatchesRequest(t *Tree, code protocol.Opcode, emptyLists int) *request {
	body := jute.AppendStrings(jute.AppendInt64(nil, math.MaxInt64), slices.Repeat([][]byte{childPath(t.dataDir())}, multiSize))
	for range emptyLists {
		body = jute.AppendInt32(body, 0)
	}
	return fixedXid("setWatches", protocol.XidSetWatches, code, body)
}

// getEphemeralsScript first gives its session one to list.
func getEphemeralsScript(t *Tree, connection int) script {
	dir := t.ephemeralDir()
	next := createRequest(protocol.OpCreate, dir, nil, protocol.Ephemeral).aim(0, ownChildren(connection)())
	list := opRequest("getEphemerals", protocol.Op{Code: protocol.OpGetEphemerals, Path: []byte(dir)}, exactly(jute.AppendInt32(nil, 1)), childOf(dir))
	return func() (r *request) {
		r, next = next, list
		return r
	}
}

// changingListScript puts a change before each list, so that no answer can be reused.
func changingListScript(t *Tree, connection int) script {
	list := func(least int) *request {
		return listRequest(protocol.OpGetChildren, t.listDir(), least, t.listed()+maxConnections)
	}
	return cycle(ownChildren(connection), createRequest(protocol.OpCreate, t.listDir(), nil, protocol.Ephemeral),
		list(t.listed()+1), deleteRequest(t.listDir()), list(t.listed()))
}
