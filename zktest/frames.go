package zktest

import "encoding/binary"

const (
	lengthSize = 4
	// headSize covers a request's header, and the whole of a handshake.
	headSize = 64
)

// frames follows the frames in one direction of a client's connection, however
// reads and writes split them.
type frames struct {
	head  []byte // the current frame's start, with its length
	skip  int64  // how much of the current frame is left after its head
	count int
}

// scan calls visit with each frame's number and first bytes. If visit returns
// false, scan stops and returns how much of p comes before that frame.
func (f *frames) scan(p []byte, visit func(number int, head []byte) bool) (before int, ok bool) {
	for at := 0; at < len(p); {
		if f.skip > 0 {
			n := min(f.skip, int64(len(p)-at))
			at, f.skip = at+int(n), f.skip-n
			continue
		}
		f.head, at = append(f.head, p[at]), at+1
		if len(f.head) < lengthSize {
			continue
		}
		length := int64(binary.BigEndian.Uint32(f.head))
		if have := int64(len(f.head) - lengthSize); have == min(length, headSize) {
			if !visit(f.count, f.head[lengthSize:]) {
				return max(at-len(f.head), 0), false
			}
			f.head, f.skip, f.count = f.head[:0], length-have, f.count+1
		}
	}
	return len(p), true
}
