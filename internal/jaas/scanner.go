package jaas

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A token's kind is one of these, or the punctuation mark that it is.
const (
	end  = -1
	word = -2 // bare or quoted
)

var (
	blank    = regexp.MustCompile(`^(?:[\x00- ]+|//[^\r\n]*|/\*(?s:.*?)\*/)*`)
	bare     = regexp.MustCompile(`^(?:[\w$*.-]|[^\x00-\x7f])+`)
	quoted   = regexp.MustCompile(`^(?:"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*')`)
	escape   = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)`)
	controls = strings.NewReplacer("a", "\a", "b", "\b", "f", "\f", "n", "\n", "r", "\r", "t", "\t", "v", "\v")
)

// A scanner holds the current token. After an error, that is the end.
type scanner struct {
	path, rest string
	line       int
	kind       int
	text       string
	err        error
}

func (s *scanner) advance() {
	s.line += strings.Count(s.cut(blank), "\n")
	s.kind = word
	if s.text = s.cut(bare); s.text != "" {
		return
	}
	if text := s.cut(quoted); text != "" {
		s.text = escape.ReplaceAllStringFunc(text[1:len(text)-1], unescape)
	} else if s.rest == "" {
		s.kind = end
	} else {
		s.kind, s.rest = int(s.rest[0]), s.rest[1:]
	}
}

func unescape(sequence string) string {
	if code, err := strconv.ParseUint(sequence[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	return controls.Replace(sequence[1:])
}

func (s *scanner) cut(pattern *regexp.Regexp) string {
	match := pattern.FindString(s.rest)
	s.rest = s.rest[len(match):]
	return match
}

func (s *scanner) take(kind int, expected string) string {
	text := s.text
	if s.kind != kind {
		s.fail(expected)
	}
	s.advance()
	return text
}

func (s *scanner) fail(expected string) {
	if s.err == nil {
		s.err = fmt.Errorf("%s: expected %s", s.place(), expected)
	}
	s.kind, s.rest = end, ""
}

func (s *scanner) place() string { return s.path + ":" + strconv.Itoa(s.line) }
