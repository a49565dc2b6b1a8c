package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
)

const (
	maxFileSize   = 1 << 20
	byteOrderMark = "\ufeff"
)

// An entry is one key and its value, from a file or a -D flag.
type entry struct {
	key, value string
	source     string // file:line, or the name of a variable
	raw        string // the text in the file, line ends included
}

// A line is a comment, a blank or an entry with its continuation lines.
type line struct {
	entry // with no key, for a comment or a blank
	err   error
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s: expected a text file of at most %d bytes", path, maxFileSize)
	case bytes.IndexByte(data, 0) >= 0:
		return "", fmt.Errorf("%s: expected plain text, found NUL bytes; if it is UTF-16, save it as UTF-8", path)
	}
	return strings.TrimPrefix(string(data), byteOrderMark), nil
}

var (
	logicalLine = regexp.MustCompile(`[ \t\f]*(?:[#!][^\r\n]*|(?:\\\r\n|(?s:\\.?)|[^\\\r\n])*)(?:\r\n|\r|\n|\z)`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// splitLines decodes a properties file a line at a time. That keeps what a
// whole-file parse loses: line numbers, repeated keys and the original text.
func splitLines(path, text string) []line {
	var lines []line
	number := 1
	for _, raw := range logicalLine.FindAllString(text, -1) {
		plain := lineEnds.Replace(raw)
		l := line{entry: entry{source: fmt.Sprintf("%s:%d", printable(path), number), raw: raw}}
		l.key, l.value, l.err = decodeLine(plain)
		lines = append(lines, l)
		number += strings.Count(plain, "\n")
	}
	return lines
}

func decodeLine(text string) (key, value string, err error) {
	// Java takes a line that starts with a separator, such as =====, for an
	// unknown key. The library would fail on it and leak a goroutine.
	if start := strings.TrimLeft(text, " \t\f"); strings.IndexAny(start, "=:") == 0 {
		return start[:1], "", nil
	}
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(text + "\n"))
	if err != nil {
		return "", "", errors.New(`expected four hexadecimal digits after \u; write a backslash as \\`)
	}
	for key, value := range parsed.Map() {
		return strings.TrimSpace(key), strings.TrimSpace(value), nil
	}
	return "", "", nil
}
