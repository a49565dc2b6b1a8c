package protocol

import (
	"runtime"

	"github.com/gozk/gozk/jute"
)

// These find the paths in a record without checking it, so that their znodes
// can be fetched ahead. For a record that names none, the result means nothing.

// maxPeeked paths are as many as stay in the processor's cache.
const maxPeeked = 1024

// PeekPath returns the string at an offset, or nil.
func PeekPath(b []byte, offset int) []byte {
	d := jute.NewDecoder(b)
	d.Take(offset)
	return d.Buffer()
}

// AppendRequestPaths appends the paths in the body of a write.
func AppendRequestPaths(paths [][]byte, op Opcode, body []byte) [][]byte {
	if op != OpMulti {
		return append(paths, PeekPath(body, 0))
	}
	var entry Op
	for d := jute.NewDecoder(warm(body)); len(paths) < maxPeeked; paths = append(paths, entry.Path) {
		code, more := DecodeMultiHeader(&d)
		if !more {
			break
		}
		entry.Decode(&d, code)
	}
	return paths
}

// AppendTxnPaths appends the paths in a transaction.
func AppendTxnPaths(paths [][]byte, txn []byte) [][]byte {
	d := jute.NewDecoder(warm(txn))
	if DecodeTxnHeader(&d).Type != OpMulti {
		return append(paths, d.Buffer())
	}
	for n := d.Count(); n > 0 && d.Err() == nil && len(paths) < maxPeeked; n-- {
		d.Int32()
		paths = append(paths, PeekPath(d.Buffer(), 0))
	}
	return paths
}

// warm reads a record into the cache all at once. Decoding would wait for one
// length field after another.
func warm(record []byte) []byte {
	const longest, cacheLine = 16 << 10, 64
	var sum byte
	for at := 0; at < min(len(record), longest); at += cacheLine {
		sum += record[at]
	}
	runtime.KeepAlive(sum)
	return record
}
