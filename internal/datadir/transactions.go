package datadir

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A Transaction is a log record as people read it.
type Transaction struct {
	Zxid      string    `json:"zxid"`
	Time      time.Time `json:"time"`
	Session   string    `json:"session"`
	Type      string    `json:"type"`
	TimeoutMs int32     `json:"timeoutMs,omitempty"`
	Steps     []Step    `json:"steps,omitempty"`
}

// A Step is one change in a transaction, or its failure.
type Step struct {
	Type string `json:"type"`
	Path string `json:"path,omitempty"`
	export.Data
	ACL       []string `json:"acl,omitempty"`
	Ephemeral bool     `json:"ephemeral,omitempty"`
	Error     string   `json:"error,omitempty"`
}

var typeNames = map[protocol.Opcode]string{
	protocol.OpCreateSession: "createSession", protocol.OpCloseSession: "closeSession", protocol.OpError: "error",
	protocol.OpCreate: "create", protocol.OpCreate2: "create", protocol.OpCreateContainer: "createContainer",
	protocol.OpCreateTTL: "createTTL", protocol.OpDelete: "delete", protocol.OpDeleteContainer: "deleteContainer",
	protocol.OpSetData: "setData", protocol.OpSetACL: "setACL", protocol.OpCheck: "check",
	protocol.OpMulti: "multi", protocol.OpReconfig: "reconfig",
}

// Transactions visits the logged transactions from one zxid to another, in order.
func (s *Source) Transactions(from, to protocol.Zxid, visit func(Transaction) error) error {
	var txn protocol.Txn
	return s.eachRecord(from, to, func(_ protocol.Zxid, record []byte) error {
		if err := txn.Decode(record); err != nil {
			return damageError{err}
		}
		return visit(describe(&txn))
	})
}

func describe(txn *protocol.Txn) Transaction {
	t := Transaction{
		Zxid: txn.Zxid.String(), Time: time.UnixMilli(txn.TimeMs).UTC(), Session: protocol.SessionName(txn.Session),
		Type: typeNames[txn.Type], TimeoutMs: txn.TimeoutMs,
	}
	for _, step := range txn.Steps {
		shown := Step{Type: typeNames[step.Type], Path: string(step.Path), Data: export.NewData(step.Data), Ephemeral: step.Ephemeral}
		if step.Type == protocol.OpError {
			shown.Error = step.Code.Error()
		}
		if d := jute.NewDecoder(step.ACL); step.ACL != nil {
			shown.ACL = acltext.Format(protocol.DecodeACL(&d))
		}
		t.Steps = append(t.Steps, shown)
	}
	return t
}

// ZxidAt returns the last transaction before the first one that is later than t.
func (s *Source) ZxidAt(t time.Time) (protocol.Zxid, error) {
	var before, after protocol.Zxid
	found := errors.New("found")
	s.bar.Bytes("searching", totalSize(s.logs()))
	err := s.eachRecord(0, End, func(zxid protocol.Zxid, txn []byte) error {
		d := jute.NewDecoder(txn)
		if protocol.DecodeTxnHeader(&d).TimeMs > t.UnixMilli() {
			after = zxid
			return found
		}
		before = zxid
		return nil
	})
	if err != nil && !errors.Is(err, found) {
		return 0, err
	}
	unlogged := after != 0 && !after.Follows(before)
	for _, f := range s.Files {
		unlogged = unlogged || after == 0 && f.Zxid > before
	}
	if before == 0 || unlogged {
		return 0, fmt.Errorf("the logs do not cover %s", t.Format(time.RFC3339Nano))
	}
	return before, nil
}

func (s *Source) logs() []storage.ViewFile {
	return slices.DeleteFunc(slices.Clone(s.Files), func(f storage.ViewFile) bool { return !f.IsLog })
}

func (s *Source) eachRecord(from, to protocol.Zxid, visit func(protocol.Zxid, []byte) error) error {
	for _, f := range s.Needed(from - 1) {
		if !f.IsLog || f.Zxid > to {
			continue
		}
		_, err := s.Check(f, func(zxid protocol.Zxid, txn []byte) error {
			if zxid < from || zxid > to {
				return nil
			}
			return visit(zxid, txn)
		})
		if err != nil {
			return explain(err)
		}
	}
	return nil
}
