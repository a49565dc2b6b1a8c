// Package adler computes Adler-32 eight bytes at a time. Every byte of every log
// and snapshot passes through it, and hash/adler32 takes them one by one.
package adler

import "encoding/binary"

const (
	modulus = 65521
	// blockWords keeps every 16-bit lane below from overflowing.
	blockWords = 16
	// stretch bytes keep the two sums from overflowing.
	stretch = 1 << 20

	evenBytes  = 0x00ff00ff00ff00ff
	evenLanes  = 0x0000ffff0000ffff
	everyLane  = 0x0001000100010001
	laneWeight = 0x0000000100020003
)

// A Sum is a running checksum. It starts as Empty.
type Sum uint32

// Empty is the checksum of no bytes.
const Empty Sum = 1

// Of returns the checksum of b.
func Of(b []byte) Sum { return Empty.Add(b) }

// Write adds b to the checksum, and never fails.
func (s *Sum) Write(b []byte) (int, error) {
	*s = s.Add(b)
	return len(b), nil
}

// Add returns the checksum carried on over b.
func (s Sum) Add(b []byte) Sum {
	low, high := uint64(s&0xffff), uint64(s>>16)
	for len(b) > 0 {
		part := b[:min(len(b), stretch)]
		for b = b[len(part):]; len(part) >= 16; {
			size := min(len(part)&^15, 8*blockWords)
			total, weighted := sumBlock(part[:size])
			low, high, part = low+total, high+uint64(size)*low+weighted, part[size:]
		}
		for _, c := range part {
			low += uint64(c)
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	return Sum(high<<16 | low)
}

// sumBlock returns the sum of the bytes, and their sum with the last counted
// once, the one before twice, and so on. Each 16-bit lane adds up one byte of
// the words.
func sumBlock(b []byte) (total, weighted uint64) {
	var even, odd, evenByWord, oddByWord uint64
	for i := 0; i < len(b)-15; i += 16 {
		pair := (*[16]byte)(b[i : i+16])
		first, second := binary.LittleEndian.Uint64(pair[:]), binary.LittleEndian.Uint64(pair[8:])
		even, odd = even+first&evenBytes, odd+first>>8&evenBytes
		evenByWord, oddByWord = evenByWord+even, oddByWord+odd
		even, odd = even+second&evenBytes, odd+second>>8&evenBytes
		evenByWord, oddByWord = evenByWord+even, oddByWord+odd
	}
	byWord := evenByWord&evenLanes + evenByWord>>16&evenLanes + oddByWord&evenLanes + oddByWord>>16&evenLanes
	// A product's top lane is the lanes' sum, each weighted by a lane of the factor.
	byPlace := 2*((even+odd)*laneWeight>>48) + odd*everyLane>>48
	return (even + odd) * everyLane >> 48, 8*(byWord>>32+byWord&0xffffffff) - byPlace
}
