package check

import (
	"github.com/gozk/gozk/compat-tests/faults/history"
)

// SharedZnode is read and written by every session of the order workload.
const SharedZnode = "/order/shared"

type sessionView struct {
	newest history.Op // saw the highest zxid
	shared history.Op // the last to see the shared znode
	floor  history.Op // the last to see the session's own znode
	sent   int64
}

// Order checks that a session's pipelined requests run in the order in which
// they were sent, and that its view never goes back, on any server. Zxid is the
// mzxid that an operation saw. A session writes rising Numbers to a znode of its own.
func Order(ops []history.Op, _ history.Tree) error {
	views := map[int64]*sessionView{}
	for _, op := range ops {
		if views[op.Session] == nil {
			views[op.Session] = &sessionView{}
		}
		if err := views[op.Session].advance(op); err != nil {
			return err
		}
	}
	return nil
}

func (v *sessionView) advance(op history.Op) error {
	own := op.Path != SharedZnode
	if own && op.Kind == history.Write {
		v.sent = op.Number
	}
	switch {
	case op.Outcome == history.Refused:
		return violation("a znode that the session had seen is gone", op)
	case op.Outcome != history.OK:
		return nil
	case op.Kind == history.Write && op.Zxid <= v.newest.Zxid:
		return violation("a write was ordered before an earlier request", v.newest, op)
	case !own && op.Zxid < v.shared.Zxid:
		return violation("a session went back in time", v.shared, op)
	case own && op.Number < v.floor.Number:
		return violation("a read missed its session's earlier write", v.floor, op)
	case own && op.Number > v.sent:
		return violation("a read saw its session's later write", op)
	}
	if op.Zxid > v.newest.Zxid {
		v.newest = op
	}
	if own {
		v.floor = op
	} else {
		v.shared = op
	}
	return nil
}
