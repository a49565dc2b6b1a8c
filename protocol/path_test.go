package protocol_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gozk/gozk/protocol"
)

func TestValidPath(t *testing.T) {
	for want, paths := range map[bool][]string{
		true:  {"/", "/a", "/a b/.c/...", "/~\u00a0\ud7ff\uf900\uffef"},
		false: {"", "a", "/a/", "//", "/a//b", "/.", "/../a", "/\x00", "/\x1f", "/\x7f", "/\u009f", "/\ue000", "/\ufff0", "/😀", "/\xff"},
	} {
		for _, path := range paths {
			if protocol.ValidPath([]byte(path)) != want {
				t.Errorf("ValidPath(%q) is not %v", path, want)
			}
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, path := range []string{"/", "/a/é", "/a/../b", "a", "/\xe2\x82"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		badSegment := func(s string) bool { return s == "" || s == "." || s == ".." }
		badUnit := func(u uint16) bool {
			return u <= 0x1f || u >= 0x7f && u <= 0x9f || u >= 0xd800 && u <= 0xf8ff || u >= 0xfff0
		}
		want := path == "/" || strings.HasPrefix(path, "/") &&
			!slices.ContainsFunc(strings.Split(path[1:], "/"), badSegment) &&
			!slices.ContainsFunc(utf16.Encode([]rune(path)), badUnit)
		if protocol.ValidPath([]byte(path)) != want {
			t.Errorf("ValidPath(%q) is not %v", path, want)
		}
		parent, name, ok := protocol.SplitPath([]byte(path))
		if ok != strings.Contains(path, "/") || ok && string(parent)+"/"+string(name) != path || slices.Contains(name, '/') {
			t.Errorf("%q splits into %q and %q", path, parent, name)
		}
	})
}
