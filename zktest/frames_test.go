package zktest

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gozk/gozk/jute"
)

func FuzzFramesIgnoreHowBytesAreSplit(f *testing.F) {
	f.Add([]byte("first,,third"), uint8(0))
	f.Add(append(bytes.Repeat([]byte("x"), 3*headSize), ",next"...), uint8(6))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		var stream []byte
		var want, got [][]byte
		for payload := range bytes.SplitSeq(text, []byte(",")) {
			stream = jute.AppendString(stream, payload)
			want = append(want, payload[:min(len(payload), headSize)])
		}
		var scanner frames
		for piece := range slices.Chunk(stream, int(size)+1) {
			scanner.scan(piece, func(number int, head []byte) bool {
				got = append(got, bytes.Clone(head))
				return number == len(got)-1
			})
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
