package client

import (
	"bytes"
	"fmt"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// An Event is a watch notification.
type Event struct {
	Zxid protocol.Zxid
	Type protocol.EventType
	Path string
}

// Event decodes a frame whose Xid is [protocol.XidEvent].
func (f Frame) Event() (Event, error) {
	d := jute.NewDecoder(f.Body)
	kind, path := protocol.DecodeEvent(&d)
	return Event{f.Zxid, kind, string(path)}, d.Err()
}

// Call sends one request, with no other in flight, and waits for its reply,
// whose body the caller may keep. Events that come first go to TakeEvents. The
// error is about the connection; the server's verdict is the frame's Code.
func (c *Conn) Call(op protocol.Opcode, body []byte) (Frame, error) {
	xid := c.Send(op, body)
	if err := c.Flush(); err != nil {
		return Frame{}, err
	}
	for {
		frame, err := c.Next()
		if err != nil {
			return Frame{}, err
		}
		if frame.Xid == xid {
			frame.Body = bytes.Clone(frame.Body)
			return frame, nil
		}
		if frame.Xid != protocol.XidEvent {
			return Frame{}, fmt.Errorf("got a reply to xid %d while waiting for xid %d", frame.Xid, xid)
		}
		event, err := frame.Event()
		if err != nil {
			return Frame{}, fmt.Errorf("malformed event: %w", err)
		}
		c.events = append(c.events, event)
	}
}

// Do is Call for a request that names one path.
func (c *Conn) Do(op protocol.Op) (Frame, error) { return c.Call(op.Code, op.Append(nil)) }

// TakeEvents returns, in order, the events that Call has met since the last take.
func (c *Conn) TakeEvents() []Event {
	events := c.events
	c.events = nil
	return events
}
