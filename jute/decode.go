package jute

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ErrLength reports a length or count that is negative or over the limit.
var ErrLength = errors.New("invalid length")

// A Decoder reads values from a slice or a stream. After the first failure
// every method returns a zero value, and Err reports the cause.
type Decoder struct {
	buf    []byte
	pos    int
	err    error
	stream *stream
}

// NewDecoder returns a decoder over b.
func NewDecoder(b []byte) Decoder { return Decoder{buf: b} }

// Err returns the first failure. Input that ends early is [io.ErrUnexpectedEOF].
func (d *Decoder) Err() error { return d.err }

// Fail records err, unless the decoder has already failed.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
		d.buf = d.buf[:d.pos]
	}
}

// Rest returns the unread bytes that are in memory, without consuming them.
func (d *Decoder) Rest() []byte { return d.buf[d.pos:] }

// Take consumes n bytes. It returns nil on failure.
func (d *Decoder) Take(n int) []byte { return d.take(n, (*Decoder).refill) }

// take is given refill because the compiler then finds it small enough to inline.
func (d *Decoder) take(n int, refill func(*Decoder, int) bool) []byte {
	if n > len(d.buf)-d.pos && !refill(d, n) {
		return nil
	}
	d.pos += n
	return d.buf[d.pos-n : d.pos : d.pos]
}

// Int32 reads an int32.
func (d *Decoder) Int32() int32 {
	if b := d.Take(4); len(b) == 4 {
		return int32(binary.BigEndian.Uint32(b))
	}
	return 0
}

// Int64 reads an int64.
func (d *Decoder) Int64() int64 {
	if b := d.Take(8); len(b) == 8 {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// Bool reads a bool.
func (d *Decoder) Bool() bool {
	b := d.Take(1)
	return b != nil && b[0] != 0
}

// Buffer reads a buffer or string. Null is nil; empty is not.
func (d *Decoder) Buffer() []byte {
	n := d.Int32()
	if n == null || d.err != nil {
		return nil
	}
	if n < 0 {
		d.Fail(fmt.Errorf("%w %d", ErrLength, n))
		return nil
	}
	return d.Take(int(n))
}

// Text reads a string into new memory. Null is empty.
func (d *Decoder) Text() string { return string(d.Buffer()) }

// Count reads the size of a vector. Null, like any negative count, is empty.
// The count is unchecked: loop while Err is nil, and do not allocate by it.
func (d *Decoder) Count() int { return max(int(d.Int32()), 0) }

// Buffers reads a vector of buffers or strings.
func (d *Decoder) Buffers() [][]byte {
	var items [][]byte
	for n := d.Count(); n > 0 && d.err == nil; n-- {
		items = append(items, d.Buffer())
	}
	return items
}

func (d *Decoder) refill(n int) bool {
	switch {
	case d.err != nil:
	case d.stream == nil:
		d.Fail(io.ErrUnexpectedEOF)
	case n > d.stream.limit:
		d.Fail(fmt.Errorf("%w %d: the limit is %d", ErrLength, n, d.stream.limit))
	default:
		if err := d.read(n); err != nil {
			d.Fail(err)
		}
	}
	return d.err == nil
}
