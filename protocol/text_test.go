package protocol

import (
	"strings"
	"testing"
)

func TestRepairText(t *testing.T) {
	for text, want := range map[string]string{
		"é😀": "é😀", "a\xffb": "a?b", "\xff\xff": "??", "\xe2\x82a": "?a", "\xe2\x82": "?", "\xf0\x9f\x98": "?",
		"\xc0\x80": "??", "\xe0\x80\x80": "???", "\xed\xa0\x80": "?", "\xed\xa0a": "?a", "\xf4\x90\x80\x80": "????", "\xffé": "?é",
	} {
		if got := strings.ReplaceAll(string(RepairText([]byte(text))), "\ufffd", "?"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
