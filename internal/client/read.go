package client

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	lengthSize = 4
	// A connection that only ever gets short replies keeps a small buffer.
	firstReadSize, fullReadSize = 1 << 10, 64 << 10
	maxFrame                    = 256 << 20
)

// A Frame is a reply or, if its Xid is [protocol.XidEvent], a watch event.
type Frame struct {
	protocol.ReplyHeader
	Body []byte
}

// Err returns the frame's code as an error, or nil if it is OK.
func (f Frame) Err() error {
	if f.Code == protocol.OK {
		return nil
	}
	return f.Code
}

// Next waits for the next frame. It does not flush. The body is valid until the
// next read. A connection that the server has closed gives [io.EOF] or a reset;
// after [os.ErrDeadlineExceeded] the connection is still usable.
func (c *Conn) Next() (Frame, error) {
	payload, err := c.readFrame()
	if err != nil {
		return Frame{}, err
	}
	d := jute.NewDecoder(payload)
	header := protocol.DecodeReplyHeader(&d)
	if d.Err() != nil {
		return Frame{}, fmt.Errorf("a frame of %d bytes is too short for a reply", len(payload))
	}
	if header.Xid > 0 {
		c.lastZxid = max(c.lastZxid, header.Zxid)
	}
	return Frame{header, d.Rest()}, nil
}

// Ready reports whether Next can return a frame without reading the socket.
func (c *Conn) Ready() bool {
	unread := c.in[c.inStart:]
	return len(unread) >= lengthSize && uint64(len(unread)-lengthSize) >= uint64(binary.BigEndian.Uint32(unread))
}

func (c *Conn) readFrame() ([]byte, error) {
	for !c.Ready() {
		if err := c.fill(); err != nil {
			return nil, err
		}
	}
	start := c.inStart + lengthSize
	c.inStart = start + int(binary.BigEndian.Uint32(c.in[c.inStart:]))
	return c.in[start:c.inStart:c.inStart], nil
}

// fill reads once. The buffer grows with what has arrived, not with what a
// length field promises.
func (c *Conn) fill() error {
	if c.inStart > 0 {
		c.in, c.inStart = c.in[:copy(c.in, c.in[c.inStart:])], 0
	}
	if len(c.in) >= lengthSize && binary.BigEndian.Uint32(c.in) > maxFrame {
		return fmt.Errorf("the answer begins with %q, which is not a ZooKeeper frame", c.in[:lengthSize])
	}
	c.in = slices.Grow(c.in, max(c.readSize, firstReadSize))
	if err := c.socket.SetReadDeadline(time.Now().Add(c.Timeout)); err != nil {
		return err
	}
	n, err := c.socket.Read(c.in[len(c.in):cap(c.in)])
	if c.in = c.in[:len(c.in)+n]; len(c.in) == cap(c.in) {
		c.readSize = fullReadSize
	}
	return err
}
