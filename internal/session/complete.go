package session

import (
	"errors"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

var errMoved = errors.New("the session has moved to another server")

// Completed answers the oldest request, and then the reads that waited for it.
func (c *Conn) Completed(code protocol.Code, txn *datatree.Applied) {
	c.hub.markDirty(c)
	c.answered = true
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.audits.Len() > 0 {
		c.audit(code, txn)
	}
	switch c.phase {
	case closed:
		return
	case opening:
		c.finishHandshake(code)
		return
	}
	now := c.hub.now()
	if r := c.dequeue(); r.op != protocol.OpCreateSession { // an upgrade has no reply
		c.answerWrite(&r, code, txn)
		c.stats.answered(&r, now)
	}
	c.prefetchQueued()
	for c.queue.Len() > 0 && !c.queue.Front().submitted && !c.overflows(c.replyBytes()) {
		r := c.dequeue()
		c.answer(&r)
		c.stats.answered(&r, now)
	}
	if c.queue.Len() == 0 {
		c.largestWrite, c.bodies = 0, c.bodies[:0]
		if cap(c.bodies) > bodyChunkSize {
			c.bodies = nil
		}
	}
}

func (c *Conn) dequeue() request {
	r := c.queue.Pop()
	c.reserved -= r.reserved
	return r
}

func (c *Conn) answerWrite(r *request, code protocol.Code, txn *datatree.Applied) {
	if code == protocol.ErrSessionMoved || txn != nil && failedWith(txn.Results, protocol.ErrSessionMoved) {
		c.closeLocked(errMoved)
		return
	}
	b, mark := c.beginReply(r.xid)
	switch {
	case code != protocol.OK, r.op == protocol.OpCloseSession:
	case r.op == protocol.OpSync:
		d := jute.NewDecoder(r.body)
		b = jute.AppendBuffer(b, d.Buffer())
	case r.op == protocol.OpMulti:
		b = appendMultiResults(b, r.body, txn.Results)
	default:
		for i := range txn.Results {
			b = appendResult(b, r.op, &txn.Results[i])
		}
	}
	c.endReply(b, mark, code)
	c.noteMalformed(r.op, code)
}

func failedWith(results []datatree.Result, code protocol.Code) bool {
	for i := 0; i < len(results) && results[i].Type == protocol.OpError; i++ {
		if results[i].Code == code {
			return true
		}
	}
	return false
}

func appendResult(b []byte, op protocol.Opcode, result *datatree.Result) []byte {
	switch op {
	case protocol.OpCreate:
		return jute.AppendString(b, result.Path)
	case protocol.OpCreate2, protocol.OpCreateContainer, protocol.OpCreateTTL:
		return result.Stat.Append(jute.AppendString(b, result.Path))
	case protocol.OpSetData, protocol.OpSetACL:
		return result.Stat.Append(b)
	case protocol.OpReconfig:
		return result.Stat.Append(jute.AppendBuffer(b, result.Data))
	default:
		return b
	}
}

// appendMultiResults takes the request's body if that holds a create2.
func appendMultiResults(b, body []byte, results []datatree.Result) []byte {
	var asked []protocol.Op
	if body != nil {
		asked, _ = protocol.DecodeMulti(nil, body, protocol.OpMulti)
	}
	for i := range results {
		result := &results[i]
		op := result.Type
		switch {
		case op == protocol.OpError:
			b = protocol.AppendMultiError(b, result.Code)
			continue
		case op == protocol.OpCreateContainer, op == protocol.OpCreateTTL, i < len(asked) && asked[i].Code == protocol.OpCreate2:
			op = protocol.OpCreate2
		}
		b = appendResult(protocol.AppendMultiHeader(b, op, protocol.OK), op, result)
	}
	return protocol.AppendMultiEnd(b)
}

func (c *Conn) beginReply(xid int32) (b []byte, mark int) {
	c.stats.LastZxid = c.hub.State.Tree.Zxid()
	return protocol.ReplyHeader{Xid: xid, Zxid: c.stats.LastZxid}.Begin(c.room())
}

// endReply queues a reply, without its body if it failed.
func (c *Conn) endReply(b []byte, mark int, code protocol.Code) {
	if code != protocol.OK {
		b = jute.AppendInt32(b[:mark+protocol.ReplyHeaderSize-4], int32(code))
	}
	c.out = jute.EndBuffer(b, mark)
}
