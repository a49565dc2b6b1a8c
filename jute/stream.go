package jute

import (
	"errors"
	"io"
)

// Chunks grow, so that a short or idle stream costs little.
const firstChunk, largestChunk = 4 << 10, 256 << 10

type stream struct {
	source io.Reader
	limit  int
	offset int64 // of the start of the decoder's buffer
	tee    io.Writer
	teed   int // how much of the decoder's buffer the tee has seen
}

// NewStreamDecoder returns a decoder that reads ahead from r and refuses any
// value longer than limit. The slices that it returns stay valid until
// [Decoder.Recycle]; each keeps a chunk of the stream alive.
func NewStreamDecoder(r io.Reader, limit int) *Decoder {
	return &Decoder{buf: []byte{}, stream: &stream{source: r, limit: limit}}
}

// Recycle lets a stream's decoder overwrite all that it has returned.
func (d *Decoder) Recycle() {
	// A small chunk that was filled should grow, and an outsized one should go.
	if size := cap(d.buf); size == largestChunk || len(d.buf) < size && size < largestChunk {
		d.moveTo(d.buf[:0])
	}
}

// moveTo continues with the unread bytes at the start of chunk.
func (d *Decoder) moveTo(chunk []byte) {
	d.FlushTee()
	d.stream.offset += int64(d.pos)
	chunk = append(chunk, d.Rest()...)
	d.buf, d.pos, d.stream.teed = chunk, 0, 0
}

// Offset returns how many bytes have been consumed.
func (d *Decoder) Offset() int64 {
	if d.stream == nil {
		return int64(d.pos)
	}
	return d.stream.offset + int64(d.pos)
}

// AtEOF reports whether the input ends cleanly here. On a stream it may block.
func (d *Decoder) AtEOF() bool {
	if d.err != nil || d.pos < len(d.buf) {
		return false
	}
	if d.stream == nil {
		return true
	}
	err := d.read(1)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		d.Fail(err)
	}
	return err != nil && d.err == nil
}

// Tee sends the stream's bytes to w as they are consumed, from here on. The
// writer lags until FlushTee or the next Tee. A nil w ends the copying.
func (d *Decoder) Tee(w io.Writer) {
	d.FlushTee()
	d.stream.tee = w
}

// FlushTee brings the tee up to the last consumed byte.
func (d *Decoder) FlushTee() {
	s := d.stream
	if s.tee != nil && s.teed < d.pos {
		if _, err := s.tee.Write(d.buf[s.teed:d.pos]); err != nil {
			d.Fail(err)
		}
	}
	s.teed = d.pos
}

// read blocks until n unread bytes are in memory.
func (d *Decoder) read(n int) error {
	s := d.stream
	if d.pos+n > cap(d.buf) {
		d.moveTo(make([]byte, 0, max(n, firstChunk, min(4*cap(d.buf), largestChunk))))
	}
	got, err := io.ReadAtLeast(s.source, d.buf[len(d.buf):cap(d.buf)], n-len(d.Rest()))
	d.buf = d.buf[:len(d.buf)+got]
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
