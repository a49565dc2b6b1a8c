package protocol

import "unicode/utf8"

// RepairText returns b as Java decodes it, with U+FFFD for each broken UTF-8
// sequence. ZooKeeper hashes and stores that text, not the bytes that were sent.
func RepairText(b []byte) []byte {
	if utf8.Valid(b) {
		return b
	}
	var text []byte
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			size = brokenLength(b)
		}
		text, b = utf8.AppendRune(text, r), b[size:]
	}
	return text
}

// brokenLength returns how much of b could have begun a character. Java counts
// an encoded surrogate as one.
func brokenLength(b []byte) int {
	var start [utf8.UTFMax]byte
	n := copy(start[:], b)
	if start[0] == 0xed {
		if start[0]--; utf8.Valid(start[:3]) {
			return 3
		}
	}
	length := 1
	for length < n && !utf8.FullRune(start[:length+1]) {
		length++
	}
	return length
}
