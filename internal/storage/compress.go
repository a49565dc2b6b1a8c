package storage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"

	"github.com/gozk/gozk/jute"
)

// compressions returns the suffixes that a snapshot's name can have.
func compressions() []string { return []string{"", "gz", "snappy"} }

// maxExpansion is more than any of the formats can expand a byte to.
const maxExpansion = 1100

// compress returns a writer whose Close flushes to w.
func compress(w io.Writer, compression string) (io.WriteCloser, error) {
	switch compression {
	case "gz":
		return gzip.NewWriterLevel(w, gzip.BestSpeed)
	case "snappy":
		_, err := io.WriteString(w, snappyHeader)
		return flushCloser{bufio.NewWriterSize(&snappyWriter{w: w}, snappyBlock)}, err
	}
	return nopCloser{w}, nil
}

func decompress(r io.Reader, compression string) (io.Reader, error) {
	switch compression {
	case "gz":
		return gzip.NewReader(r)
	case "snappy":
		header := make([]byte, len(snappyHeader))
		if _, err := io.ReadFull(r, header); err != nil {
			return nil, err
		}
		if string(header[:len(snappyMagic)]) != snappyMagic {
			return nil, errors.New("not a snappy-java stream")
		}
		return &snappyReader{r: r}, nil
	}
	return r, nil
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

type flushCloser struct{ *bufio.Writer }

func (f flushCloser) Close() error { return f.Flush() }

// Apache uses snappy-java's stream, not Snappy's standard framing: a header,
// then raw blocks that each follow their length.
const (
	snappyMagic    = "\x82SNAPPY\x00"
	snappyHeader   = snappyMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
	snappyBlock    = 32 << 10
	maxSnappyBlock = 4 << 20
)

type snappyWriter struct {
	w            io.Writer
	block, frame []byte
}

func (s *snappyWriter) Write(p []byte) (int, error) {
	for plain := range slices.Chunk(p, snappyBlock) {
		s.block = snappy.Encode(s.block[:cap(s.block)], plain)
		s.frame = jute.AppendString(s.frame[:0], s.block)
		if _, err := s.w.Write(s.frame); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

type snappyReader struct {
	r                    io.Reader
	block, plain, unread []byte
}

func (s *snappyReader) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if err := s.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *snappyReader) nextBlock() (err error) {
	var size uint32
	if err := binary.Read(s.r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxSnappyBlock {
		return snappy.ErrTooLarge
	}
	s.block = slices.Grow(s.block[:0], int(size))[:size]
	if _, err := io.ReadFull(s.r, s.block); err != nil {
		return errors.Join(snappy.ErrCorrupt, io.ErrUnexpectedEOF)
	}
	if n, err := snappy.DecodedLen(s.block); err != nil || n > maxSnappyBlock {
		return snappy.ErrCorrupt
	}
	s.plain, err = snappy.Decode(s.plain[:cap(s.plain)], s.block)
	s.unread = s.plain
	return err
}
