package datatree

import (
	"slices"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// A Request is a write for the leader to check.
type Request struct {
	protocol.TxnHeader // Type is the request's opcode
	Body               []byte
	Who                []protocol.Identity
	// SessionCode is the caller's verdict on the session, which is reported at its
	// place in ZooKeeper's order of checks. Ephemeral creates use EphemeralCode.
	SessionCode, EphemeralCode protocol.Code
	// KeepCreate2 logs a multi's create2 as such, which ZooKeeper 3.8 cannot read.
	KeepCreate2 bool
}

// A Pending is the leader's view: the tree plus the transactions proposed since.
// Each method that yields a transaction appends it to b and records its effect.
// Zxids must increase, and the tree must apply no other transaction meanwhile.
type Pending struct {
	tree    *Tree
	options *Options
	overlay overlay
	digest  digester

	// Of the transaction being prepared:
	header       protocol.TxnHeader
	start        int
	digestBefore uint64
	ops          []protocol.Op
	sequenced    []byte
	verdicts     Verdicts
}

// NewPending returns a view with no proposals.
func NewPending(t *Tree) *Pending {
	return &Pending{tree: t, options: &t.options, overlay: newOverlay(t), digest: digester{sum: t.digest.sum, disabled: t.digest.disabled}}
}

// Applied tells the view that the tree has applied everything up to zxid.
func (p *Pending) Applied(zxid protocol.Zxid) { p.overlay.forget(zxid) }

// Prefetch is [Tree.Prefetch] for a run of Prepares.
func (p *Pending) Prefetch(paths [][]byte) { p.tree.store.Prefetch(paths, false, p.overlay.newest) }

// Prepare yields the transaction for a request: an error transaction if it fails.
// A createSession's body is its timeout, and a deleteContainer's is the bare path.
func (p *Pending) Prepare(b []byte, r *Request) []byte {
	b = p.begin(b, &r.TxnHeader)
	code := protocol.OK
	switch r.Type {
	case protocol.OpCreate, protocol.OpCreate2, protocol.OpCreateContainer, protocol.OpCreateTTL,
		protocol.OpDelete, protocol.OpSetData, protocol.OpSetACL:
		b, code = p.appendSingle(b, r)
	case protocol.OpMulti:
		b, code = p.appendMulti(b, r)
	case protocol.OpCreateSession:
		d := jute.NewDecoder(r.Body)
		if b = jute.AppendInt32(b, d.Int32()); d.Err() != nil {
			code = protocol.ErrMarshalling
		}
	case protocol.OpCloseSession:
		b = p.appendCloseSession(b)
	case protocol.OpDeleteContainer:
		step := protocol.Step{Type: r.Type, Path: r.Body}
		code = p.deleteContainer(step.Path)
		b = step.Append(b)
	default:
		code = protocol.ErrUnimplemented
	}
	return p.end(b, code)
}

// Fail yields an error transaction.
func (p *Pending) Fail(b []byte, h protocol.TxnHeader, code protocol.Code) []byte {
	h.Type = protocol.OpError
	step := protocol.Step{Type: h.Type, Code: code}
	return step.Append(h.Append(b))
}

// Reconfig yields the transaction for a membership that the caller has checked.
func (p *Pending) Reconfig(b []byte, h protocol.TxnHeader, text []byte) []byte {
	h.Type = protocol.OpReconfig
	step := protocol.Step{Type: h.Type, Path: []byte(protocol.ConfigPath), Data: text, Version: configVersion}
	b = p.begin(b, &h)
	p.recordData(p.touch(step.Path), &step)
	return p.end(step.Append(b), protocol.OK)
}

// CreatesEphemeral reports whether a request would make an ephemeral znode.
func CreatesEphemeral(op protocol.Opcode, body []byte) bool {
	var room [16]protocol.Op
	ops := room[:0]
	switch {
	case op == protocol.OpMulti:
		ops, _ = protocol.DecodeMulti(ops, body, op)
	case op.IsCreate():
		d := jute.NewDecoder(body)
		ops = room[:1]
		ops[0].Decode(&d, op)
	}
	return slices.ContainsFunc(ops, func(o protocol.Op) bool { return o.Mode.IsEphemeral() })
}

func (p *Pending) begin(b []byte, h *protocol.TxnHeader) []byte {
	if p.overlay.empty() {
		p.digest.sum = p.tree.digest.sum // it may have applied older proposals since NewPending
	}
	p.header, p.start, p.digestBefore = *h, len(b), p.digest.sum
	return h.Append(b)
}

func (p *Pending) end(b []byte, code protocol.Code) []byte {
	if !p.options.NoDigest {
		b = protocol.AppendDigest(b, p.digest.sum)
	}
	if code == protocol.OK && p.tooBig(b) {
		code = protocol.ErrBadArguments
	}
	if code != protocol.OK {
		p.rollBack()
		return p.Fail(b[:p.start], p.header, code)
	}
	return b
}

func (p *Pending) tooBig(b []byte) bool { return len(b)-p.start > p.options.MaxTxnBytes }

func (p *Pending) rollBack() {
	p.overlay.rollBack(p.header.Zxid)
	p.digest.sum = p.digestBefore
}

func (p *Pending) touch(path []byte) *draft { return p.overlay.touch(path, p.header.Zxid) }

func (p *Pending) appendSingle(b []byte, r *Request) ([]byte, protocol.Code) {
	var op protocol.Op
	d := jute.NewDecoder(r.Body)
	if op.Decode(&d, r.Type); d.Err() != nil {
		return b, protocol.ErrMarshalling
	}
	var step protocol.Step
	if code := p.check(&op, r, &step); code != protocol.OK {
		return b, code
	}
	return step.Append(b), protocol.OK
}

// appendMulti returns OK for a multi that fails in the ordinary way, entry by entry.
func (p *Pending) appendMulti(b []byte, r *Request) ([]byte, protocol.Code) {
	var err error
	p.ops, err = protocol.DecodeMulti(p.ops[:0], r.Body, protocol.OpMulti)
	defer clear(p.ops)
	if err != nil {
		return b, protocol.ErrMarshalling
	}
	for i := range p.ops {
		if !adaptToMulti(&p.ops[i], r.KeepCreate2) {
			return b, protocol.ErrMarshalling
		}
	}
	b = jute.AppendInt32(b, int32(len(p.ops)))
	failed := false
	for i := range p.ops {
		var step protocol.Step
		if failed {
			step.Type, step.Code = protocol.OpError, protocol.ErrRuntimeInconsistency
		} else if code := p.check(&p.ops[i], r, &step); code == protocol.ErrMarshalling {
			return b, code
		} else if code != protocol.OK {
			p.rollBack()
			failed, step.Type, step.Code = true, protocol.OpError, code
		}
		if b = step.AppendEntry(b); p.tooBig(b) {
			return b, protocol.ErrBadArguments
		}
	}
	return b, protocol.OK
}

// adaptToMulti gives a create the opcode that ZooKeeper derives from its mode
// inside a multi. It returns false for an entry that makes the multi malformed.
func adaptToMulti(op *protocol.Op, keepCreate2 bool) bool {
	if op.Code.IsCreate() {
		switch {
		case op.Code != protocol.OpCreateTTL && (!validMode(op.Mode) || op.Mode.IsTTL()):
			return false
		case op.Mode == protocol.Container:
			op.Code, op.TTL = protocol.OpCreateContainer, -1
		case op.Code == protocol.OpCreateTTL && !op.Mode.IsTTL(), op.Code == protocol.OpCreate2 && !keepCreate2:
			op.Code, op.TTL = protocol.OpCreate, -1
		}
	}
	return op.Path != nil
}
