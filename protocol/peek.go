package protocol

import "github.com/gozk/gozk/jute"

// PeekPath returns the string at an offset, or nil. Most request and transaction
// bodies start with their path; for the rest the result means nothing.
func PeekPath(b []byte, offset int) []byte {
	d := jute.NewDecoder(b)
	d.Take(offset)
	return d.Buffer()
}
