package check_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/faults/check"
	"github.com/gozk/gozk/compat-tests/faults/history"
)

type (
	op    = history.Op
	cells = []history.Cell
)

// A sample is a history that a plant spoils.
type sample struct {
	ops   []op
	final history.Tree
}

// A plant is a bug, and the complaint that it must draw. With none, the change is legal.
type plant struct {
	name, complaint string
	spoil           func(*sample)
}

// inTurn runs operations one after another. They succeed unless they say otherwise.
func inTurn(final history.Tree, ops ...op) *sample {
	for i := range ops {
		ops[i].Start, ops[i].End = time.Duration(10*i+10), time.Duration(10*i+15)
		if ops[i].Outcome == "" {
			ops[i].Outcome = history.OK
		}
	}
	return &sample{ops, final}
}

func znode(data string, version int32) history.Znode {
	return history.Znode{Data: data, Stat: zk.Stat{Version: version}}
}

func try(t *testing.T, checker check.Checker, good func() *sample, plants ...plant) {
	for _, p := range append(plants, plant{"nothing planted", "", func(*sample) {}}) {
		t.Run(p.name, func(t *testing.T) {
			s := good()
			p.spoil(s)
			err := checker(s.ops, s.final)
			if (err == nil) != (p.complaint == "") || err != nil && !strings.Contains(err.Error(), p.complaint) {
				t.Fatalf("got %v, want %q", err, p.complaint)
			}
		})
	}
}

func TestRegister(t *testing.T) {
	const illegal = "not linearizable"
	try(t, check.Linearizable, func() *sample {
		return inTurn(history.Tree{"/r-0": znode("3", 2)},
			op{Kind: history.Write, Path: "/r", Cells: cells{{Value: 1, Version: -1}}, Version: 1},
			op{Kind: history.Read, Path: "/r", Cells: cells{{Value: 1, Version: 1}}},
			op{Kind: history.Write, Path: "/r", Cells: cells{{Value: 2, Version: 0}}, Outcome: history.Refused},
			op{Kind: history.Write, Path: "/r", Cells: cells{{Value: 3, Version: 1}}, Outcome: history.Unknown},
			op{Kind: history.Read, Path: "/r", Cells: cells{{Value: 1, Version: 1}}},
			op{Kind: history.Write, Path: "/r", Cells: cells{{Value: 4, Version: -1}}, Outcome: history.Unknown})
	},
		plant{"stale read", illegal, func(s *sample) { s.ops[1].Cells = cells{{Value: 100}} }},
		plant{"stale read under Apache", "", func(s *sample) { s.ops[1].Cells, s.ops[1].MaybeStale = cells{{Value: 100}}, true }},
		plant{"lost write", illegal, func(s *sample) { s.final["/r-0"] = znode("100", 0) }},
		plant{"ignored condition", illegal, func(s *sample) { s.ops[2].Outcome, s.ops[2].Version = history.OK, 2 }},
		plant{"groundless refusal", illegal, func(s *sample) { s.ops[2].Cells[0].Version = 1 }},
		plant{"wrong version", illegal, func(s *sample) { s.ops[0].Version = 2 }},
		plant{"lost znode", "gone", func(s *sample) { clear(s.final) }})
}

func TestTransfers(t *testing.T) {
	try(t, check.Transfers, func() *sample {
		s := inTurn(history.Tree{"/t-0": znode("90", 1), "/t-1": znode("110", 1), "/t-2": znode("100", 0)},
			op{Kind: history.Write, Path: "/t", Cells: cells{{Index: 0, Value: 90}, {Index: 1, Value: 110}}, Version: 1},
			op{Kind: history.Read, Path: "/t", Cells: cells{{Index: 0, Value: 90, Version: 1}}},
			op{Kind: history.Read, Path: "/t", Cells: cells{{Index: 1, Value: 110, Version: 1}}})
		s.ops[0].End = 100
		return s
	},
		plant{"half seen", "not linearizable", func(s *sample) { s.ops[2].Cells = cells{{Index: 1, Value: 100}} }},
		plant{"half kept", "add up to 290", func(s *sample) { s.final["/t-1"] = znode("100", 0) }})
}

func TestSet(t *testing.T) {
	try(t, check.Set, func() *sample {
		return inTurn(history.Tree{"/set": {}, "/set/a": {}, "/set/b": {}},
			op{Kind: history.Create, Path: "/set/a"},
			op{Kind: history.Create, Path: "/set/b", Outcome: history.Unknown},
			op{Kind: history.Create, Path: "/set/c", Outcome: history.Unknown},
			op{Kind: history.List, Paths: []string{"/set/a", "/set/b"}})
	},
		plant{"lost", "acknowledged element is lost", func(s *sample) { delete(s.final, "/set/a") }},
		plant{"seen and lost", "was listed", func(s *sample) { delete(s.final, "/set/b") }},
		plant{"invented", "nobody added", func(s *sample) { s.final["/set/d"] = history.Znode{} }},
		plant{"run twice", "refused", func(s *sample) { s.ops[0].Outcome = history.Refused }},
		plant{"stale list", "missing from the list", func(s *sample) { s.ops[3].Paths = nil }})
}

func TestIDs(t *testing.T) {
	const first, second, third = "/ids/n-0000000000", "/ids/n-0000000001", "/ids/n-0000000002"
	try(t, check.IDs, func() *sample {
		return inTurn(history.Tree{first: {Data: "a"}, second: {Data: "b"}, third: {Data: "c"}},
			op{Kind: history.Create, Value: "a", Path: first},
			op{Kind: history.Create, Value: "b", Outcome: history.Unknown},
			op{Kind: history.Create, Value: "c", Path: third})
	},
		plant{"given twice", "given twice", func(s *sample) { s.ops[2].Path = first }},
		plant{"lost", "is lost", func(s *sample) { delete(s.final, third) }},
		plant{"gap", "gap", func(s *sample) { delete(s.final, second) }},
		plant{"taken", "refused", func(s *sample) { s.ops[1].Outcome = history.Refused }},
		plant{"run twice", "made both", func(s *sample) { s.final[second] = history.Znode{Data: "a"} }},
		plant{"out of order", "lower id", func(s *sample) { s.ops[0].Start, s.ops[0].End = 90, 95 }})
}

func TestLock(t *testing.T) {
	try(t, check.Lock, func() *sample {
		return inTurn(nil,
			op{Kind: history.Acquire, Number: 1},
			op{Kind: history.Write, Number: 1, Version: 1},
			op{Kind: history.Acquire, Number: 2},
			op{Kind: history.Write, Number: 1, Outcome: history.Refused},
			op{Kind: history.Write, Number: 2, Version: 3})
	},
		plant{"one token twice", "given twice", func(s *sample) { s.ops[2].Number = 1 }},
		plant{"two holders", "at once", func(s *sample) { s.ops[3].Outcome, s.ops[3].Version = history.OK, 2 }},
		plant{"not fenced", "older token", func(s *sample) { s.ops[1].Version = 4 }})
}

func TestQueue(t *testing.T) {
	try(t, check.Queue, func() *sample {
		return inTurn(history.Tree{"/q/3": {Data: "c"}},
			op{Kind: history.Create, Path: "/q/1", Value: "a"},
			op{Kind: history.Create, Path: "/q/2", Value: "b"},
			op{Kind: history.Create, Path: "/q/3", Value: "c"},
			op{Kind: history.Delete, Path: "/q/1", Value: "a", Outcome: history.Unknown},
			op{Kind: history.Delete, Path: "/q/2", Value: "b"},
			op{Kind: history.Delete, Path: "/q/2", Value: "b", Outcome: history.Refused})
	},
		plant{"taken twice", "twice", func(s *sample) { s.ops[5].Outcome = history.OK }},
		plant{"lost", "lost", func(s *sample) { clear(s.final) }},
		plant{"back again", "back in the queue", func(s *sample) { s.final["/q/2"] = history.Znode{Data: "b"} }},
		plant{"out of order", "overtaken", func(s *sample) { s.ops[3].Start = 90 }})
}

func TestCache(t *testing.T) {
	try(t, check.Cache, func() *sample {
		return inTurn(history.Tree{"/cache": {}, "/cache/a": znode("new", 1)},
			op{Kind: history.Audit, Zxid: 7, Number: 7},
			op{Kind: history.View, Tree: history.Tree{"/cache/a": znode("new", 1)}})
	},
		plant{"late event", "before its watch fired", func(s *sample) { s.ops[0].Zxid = 8 }},
		plant{"missed change", "differ", func(s *sample) { s.ops[1].Tree["/cache/a"] = znode("old", 0) }},
		plant{"missed create", "differ", func(s *sample) { clear(s.ops[1].Tree) }},
		plant{"missed delete", "differ", func(s *sample) { clear(s.final) }},
		plant{"no view", "no cache", func(s *sample) { s.ops = s.ops[:1] }})
}

func TestOrder(t *testing.T) {
	try(t, check.Order, func() *sample {
		return inTurn(nil,
			op{Kind: history.Write, Number: 1, Zxid: 10},
			op{Kind: history.Read, Number: 1, Zxid: 10},
			op{Kind: history.Write, Number: 2, Outcome: history.Unknown},
			op{Kind: history.Read, Number: 2, Zxid: 11},
			op{Kind: history.Write, Path: check.SharedZnode, Zxid: 12},
			op{Kind: history.Read, Path: check.SharedZnode, Zxid: 13},
			op{Kind: history.Read, Path: check.SharedZnode, Zxid: 5, Session: 2})
	},
		plant{"read too early", "missed", func(s *sample) { s.ops[1].Number = 0 }},
		plant{"read too late", "later write", func(s *sample) { s.ops[1].Number = 2 }},
		plant{"writes swapped", "ordered before", func(s *sample) { s.ops[4].Zxid = 9 }},
		plant{"lagging server", "back in time", func(s *sample) { s.ops[6].Session = 0 }},
		plant{"lost znode", "gone", func(s *sample) { s.ops[1].Outcome = history.Refused }})
}

func TestEphemerals(t *testing.T) {
	try(t, check.Ephemerals, func() *sample {
		return inTurn(history.Tree{},
			op{Kind: history.Open, Session: 1, Number: 5},
			op{Kind: history.Create, Session: 1, Path: "/e"},
			op{Kind: history.List, Paths: []string{"/e"}},
			op{Kind: history.Write, Session: 1},
			op{Kind: history.List},
			op{Kind: history.Close, Session: 1, Outcome: history.Unknown},
			op{Kind: history.List})
	},
		plant{"gone from a live session", "is gone", func(s *sample) { s.ops[2].Paths = nil }},
		plant{"expired early", "is gone", func(s *sample) { s.ops[0].Number = 1000 }},
		plant{"back again", "is there after", func(s *sample) { s.ops[6].Paths = []string{"/e"} }},
		plant{"there after the close", "is there after", func(s *sample) {
			s.ops[4].Paths, s.ops[5].Outcome, s.ops[6].Paths = []string{"/e"}, history.OK, []string{"/e"}
		}},
		plant{"never removed", "outlived", func(s *sample) { s.final["/e"] = history.Znode{Stat: zk.Stat{EphemeralOwner: 1}} }})
}

func TestAnswers(t *testing.T) {
	try(t, func(ops []op, _ history.Tree) error { return check.Answers(ops) },
		func() *sample { return inTurn(nil, op{Outcome: history.Unknown}) },
		plant{"strange error", "unexpected", func(s *sample) { s.ops[0].Outcome = history.Unexpected }})
}

func TestSameTree(t *testing.T) {
	tree := func() history.Tree { return history.Tree{"/a": znode("x", 1)} }
	try(t, func(_ []op, final history.Tree) error { return check.SameTree(tree(), final) },
		func() *sample { return inTurn(tree()) },
		plant{"other stat", "/a", func(s *sample) { s.final["/a"] = znode("x", 2) }},
		plant{"one more", "/b", func(s *sample) { s.final["/b"] = znode("y", 0) }})
}
