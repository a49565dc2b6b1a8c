package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gozk/gozk/quorum/membership"
)

const (
	dynamicFileKey = "dynamicConfigFile"
	dynamicSuffix  = ".dynamic."
	nextSuffix     = dynamicSuffix + "next"
)

// readMembers returns the server lines of zoo.cfg or of its dynamic file, and
// that file's name. ok is false if they have a problem; with ok, members is
// nil if there are none.
func (l *loader) readMembers() (members *membership.Config, file string, ok bool) {
	file = l.Path
	var version int64
	if l.dynamicFile != "" {
		for _, e := range l.memberLines {
			l.failAt(e, "must be in the dynamic file, since %s is set", dynamicFileKey)
		}
		file = l.dynamicFile
		if l.memberLines, ok = l.readDynamic(); !ok {
			return nil, file, false
		}
		if suffix, err := strconv.ParseInt(strings.TrimPrefix(filepath.Ext(file), "."), 16, 64); err == nil {
			version = suffix
		}
	}
	if len(l.memberLines) == 0 {
		return nil, file, true
	}
	var text strings.Builder
	for _, e := range l.memberLines {
		fmt.Fprintf(&text, "%s=%s\n", printable(e.key), printable(e.value))
		l.Settings = append(l.Settings, Setting{printable(e.key), printable(e.value), e.source})
	}
	members, err := membership.Parse([]byte(text.String()))
	if err != nil {
		l.failIn(file, err)
		return nil, file, false
	}
	return members.WithVersion(version), file, true
}

func (l *loader) readDynamic() (lines []entry, ok bool) {
	text, err := readText(l.dynamicFile)
	if err != nil {
		l.fail(dynamicFileKey, "%v", err)
		return nil, false
	}
	for _, e := range l.entries(l.dynamicFile, text) {
		if membership.IsKey(e.key) {
			lines = append(lines, e)
		} else {
			l.failAt(e, "expected only server, group and weight lines in a dynamic file")
		}
	}
	return lines, true
}

// failIn records each of the joined errors as a problem of file.
func (l *loader) failIn(file string, err error) {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		for _, each := range joined.Unwrap() {
			l.failIn(file, each)
		}
	} else if err != nil {
		l.problems = append(l.problems, fmt.Errorf("%s: %w", file, err))
	}
}

// readNext returns the proposed membership, or nil if there is none newer
// than the given version. An older one is left by a crash in SaveMembers.
func (c *Config) readNext(version int64) (*membership.Config, error) {
	text, err := readText(c.Path + nextSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	next, err := membership.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path+nextSuffix, err)
	}
	if next.Version() <= version {
		return nil, nil
	}
	return next, nil
}

// readSelf finds this server's line by the myid file.
func (l *loader) readSelf(members *membership.Config) (membership.Server, error) {
	path := filepath.Join(l.DataDir, "myid")
	text, err := l.readMyID(path)
	if errors.Is(err, fs.ErrNotExist) {
		return membership.Server{}, fmt.Errorf("%s: %w; expected this server's id in it, the N of its server.N line", path, fs.ErrNotExist)
	}
	if err != nil {
		return membership.Server{}, err
	}
	first, _, _ := strings.Cut(lineEnds.Replace(strings.TrimSpace(text)), "\n")
	id, err := strconv.ParseInt(strings.TrimSpace(first), 10, 64)
	if err != nil {
		return membership.Server{}, fmt.Errorf("%s: expected this server's id, a whole number, found %.80q", path, first)
	}
	if members == nil { // the server lines have a problem of their own
		return membership.Server{}, nil
	}
	self, ok := members.Server(id)
	if !ok {
		return self, fmt.Errorf("%s: holds %d, but there is no server.%d line", path, id, id)
	}
	l.Settings = append(l.Settings, Setting{"myid", strconv.FormatInt(id, 10), printable(path)})
	return self, nil
}

func (l *loader) readMyID(path string) (string, error) {
	if l.myID != nil {
		return strconv.FormatInt(*l.myID, 10), nil
	}
	return readText(path)
}
