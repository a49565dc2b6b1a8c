package termtext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzOnlyVisibleTextIsLeft(f *testing.F) {
	f.Add("plain é 漢")
	f.Add("\x1b[2J\r\n\u009b\u202e\x9b\U000e0041")
	hidden := func(text string) bool {
		return !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Line(text); hidden(got) || !hidden(text) && got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}
