package protocol

import (
	"bytes"
	"unicode/utf8"
)

// ValidPath reports whether path may name a znode.
func ValidPath(path []byte) bool {
	if len(path) == 0 || path[0] != '/' {
		return false
	}
	if len(path) == 1 {
		return true
	}
	segment := 1
	for i := 1; i < len(path); i++ {
		switch c := path[i]; {
		case c-' ' < 0x7f-' ' && c != '/':
		case c == '/':
			if !validSegment(path[segment:i]) {
				return false
			}
			segment = i + 1
		default:
			r, size := utf8.DecodeRune(path[i:])
			if !validRune(r) {
				return false
			}
			i += size - 1
		}
	}
	return validSegment(path[segment:])
}

func validSegment(name []byte) bool {
	return len(name) > 0 && string(name) != "." && string(name) != ".."
}

// ZooKeeper tests UTF-16 units, so it refuses all that needs surrogates. Invalid
// UTF-8 decodes to U+FFFD, which is refused too.
func validRune(r rune) bool {
	return r >= 0x20 && r < 0x7f || r > 0x9f && r < 0xd800 || r > 0xf8ff && r < 0xfff0
}

// SplitPath cuts path at its last slash, if it has one. The parent of a
// top-level znode is empty.
func SplitPath(path []byte) (parent, name []byte, ok bool) {
	slash := bytes.LastIndexByte(path, '/')
	if slash < 0 {
		return nil, nil, false
	}
	return path[:slash], path[slash+1:], true
}
