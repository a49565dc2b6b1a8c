package config

import (
	"strings"
	"testing"
)

// Rewriting zoo.cfg relies on the lines adding up to the file.
func FuzzSplitLines(f *testing.F) {
	f.Add("a=b\\\r\n c\r# \\\n\xff\\\\\n\n =\nd\\")
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for _, l := range splitLines("f", text) {
			joined.WriteString(l.raw)
		}
		if joined.String() != text {
			t.Fatalf("%q became %q", text, joined.String())
		}
	})
}
