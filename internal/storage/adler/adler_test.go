package adler_test

import (
	"bytes"
	"hash/adler32"
	"math/rand/v2"
	"testing"

	"github.com/gozk/gozk/internal/storage/adler"
)

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	random := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for _, input := range [][]byte{random, bytes.Repeat([]byte{0xff}, len(random))} {
		sizes := []int{1<<20 - 1, 1 << 20, 1<<20 + 1, len(input)}
		for size := range 600 {
			sizes = append(sizes, size)
		}
		for _, size := range sizes {
			b, inParts := input[:size], adler.Empty
			_, _ = inParts.Write(b[:size/3])
			_, _ = inParts.Write(b[size/3:])
			if whole, want := adler.Of(b), adler.Sum(adler32.Checksum(b)); whole != want || inParts != want {
				t.Fatalf("%d bytes give %#x whole and %#x in parts, want %#x", size, whole, inParts, want)
			}
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	record := make([]byte, 3300)
	b.SetBytes(int64(len(record)))
	for b.Loop() {
		adler.Of(record)
	}
}
