// Package termtext keeps what users have stored from acting on a terminal.
package termtext

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes all that is not visible text, line breaks included.
func Line(text string) string { return escape(text, "") }

// Writer returns a writer that escapes all but visible text, tabs and line
// breaks. Each Write must end at the end of a character.
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, escape(string(p), "\t\n")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// escape uses JSON's form where there is one, so that JSON stays JSON.
func escape(text, keep string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unicode.IsGraphic(r) || strings.ContainsRune(keep, r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		text = text[size:]
	}
	return out.String()
}
