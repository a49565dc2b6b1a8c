package jute_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/gozk/gozk/jute"
)

func TestEncoding(t *testing.T) {
	b := jute.AppendBool(jute.AppendInt64(jute.AppendInt32(nil, -2), 1<<32|3), true)
	b = jute.AppendString(jute.AppendBuffer(jute.AppendBuffer(b, nil), []byte{}), []byte(nil))
	b, mark := jute.BeginBuffer(jute.AppendStrings(b, []string{"a", "bc"}))
	b = jute.EndBuffer(append(b, "xyz"...), mark)
	const want = "fffffffe" + "0000000100000003" + "01" + "ffffffff" + "00000000" + "00000000" +
		"00000002" + "0000000161" + "000000026263" + "0000000378797a"
	if got := fmt.Sprintf("%x", b); got != want {
		t.Fatalf("encoded %s, want %s", got, want)
	}
	d := jute.NewDecoder(b)
	got := fmt.Sprintf("%v %v %v %#v %#v %q %q %s", d.Int32(), d.Int64(), d.Bool(), d.Buffer(), d.Buffer(), d.Text(), d.Buffers(), d.Text())
	if got != `-2 4294967299 true []byte(nil) []byte{} "" ["a" "bc"] xyz` || !d.AtEOF() {
		t.Fatalf("decoded %s with error %v", got, d.Err())
	}
}

func TestFirstFailureSticks(t *testing.T) {
	for length, want := range map[int32]error{-2: jute.ErrLength, 1 << 30: io.ErrUnexpectedEOF} {
		d := jute.NewDecoder(jute.AppendInt32(jute.AppendInt32(nil, length), 7))
		value, next := d.Buffer(), d.Int32()
		if d.Fail(io.ErrClosedPipe); value != nil || next != 0 || !errors.Is(d.Err(), want) {
			t.Errorf("length %d gives %q, %d and %v", length, value, next, d.Err())
		}
	}
}

func TestStreamKeepsValuesAndTeesWhatIsConsumed(t *testing.T) {
	var values [][]byte
	for i, size := range []int{0, 5, 100 << 10, 100 << 10, 300 << 10, 1} {
		values = append(values, bytes.Repeat([]byte{byte(i)}, size))
	}
	body := jute.AppendStrings(nil, values)
	d := jute.NewStreamDecoder(iotest.HalfReader(bytes.NewReader(slices.Concat([]byte("head"), body, []byte("tail")))), 1<<20)
	var copied bytes.Buffer
	d.Take(4)
	d.Tee(&copied)
	got := d.Buffers()
	d.Tee(nil)
	if string(d.Take(4)) != "tail" || !d.AtEOF() || d.Offset() != int64(len(body)+8) {
		t.Errorf("stopped at %d with error %v", d.Offset(), d.Err())
	}
	if !slices.EqualFunc(got, values, bytes.Equal) || !bytes.Equal(copied.Bytes(), body) {
		t.Errorf("read %d values and copied %d of %d bytes, or altered them", len(got), copied.Len(), len(body))
	}
}

func TestStreamFailures(t *testing.T) {
	d := jute.NewStreamDecoder(bytes.NewReader(jute.AppendInt32(nil, 1<<30)), 100)
	if d.Buffer(); !errors.Is(d.Err(), jute.ErrLength) {
		t.Errorf("a length over the limit gives %v", d.Err())
	}
	d = jute.NewStreamDecoder(iotest.ErrReader(io.ErrClosedPipe), 100)
	if d.AtEOF() || !errors.Is(d.Err(), io.ErrClosedPipe) {
		t.Errorf("a failed read gives %v", d.Err())
	}
}

func FuzzSliceAndStreamAgree(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4}, jute.AppendStrings(jute.AppendString(make([]byte, 13), "text"), []string{"a", ""}))
	f.Add([]byte{3, 3}, jute.AppendInt32(jute.AppendNull(nil), -7))
	f.Fuzz(func(t *testing.T, reads, input []byte) {
		run := func(d *jute.Decoder) string {
			var values []any
			for _, read := range reads {
				switch read % 5 {
				case 0:
					values = append(values, d.Int32())
				case 1:
					values = append(values, d.Int64())
				case 2:
					values = append(values, d.Bool())
				case 3:
					values = append(values, d.Buffer())
				case 4:
					values = append(values, d.Buffers())
				}
			}
			return fmt.Sprintf("%#v %d %v %v", values, d.Offset(), d.Err() == nil, d.AtEOF())
		}
		slice := jute.NewDecoder(input)
		want := run(&slice)
		if got := run(jute.NewStreamDecoder(iotest.OneByteReader(bytes.NewReader(input)), len(input))); got != want {
			t.Fatalf("the stream gives %s, the slice %s", got, want)
		}
	})
}
