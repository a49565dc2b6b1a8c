package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// fail records a problem with a key, at the place where it was given.
func (l *loader) fail(name, format string, args ...any) {
	if l.rejected[name] {
		return
	}
	e, ok := l.given[name]
	if !ok {
		e = entry{key: name, source: l.Path}
	}
	l.failAt(e, format, args...)
}

func (l *loader) failAt(e entry, format string, args ...any) {
	l.problems = append(l.problems, errors.New(e.remark(format, args...)))
}

func (l *loader) warn(e entry, format string, args ...any) {
	l.Warnings = append(l.Warnings, e.remark(format, args...))
}

func (e entry) remark(format string, args ...any) string {
	return e.source + ": " + printable(e.key) + ": " + printable(fmt.Sprintf(format, args...))
}

// printable quotes text that could disturb a terminal or a log.
func printable(text string) string {
	if strings.ContainsFunc(strings.ToValidUTF8(text, "\x00"), func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
