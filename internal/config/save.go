package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/quorum/membership"
)

// SaveNextMembers durably records a proposed membership in
// <Path>.dynamic.next. It does nothing if there is no file.
func (c *Config) SaveNextMembers(m *membership.Config) error {
	if c.Path == "" {
		return nil
	}
	info, err := os.Stat(c.Path)
	if err != nil {
		return err
	}
	return writeAtomic(c.Path+nextSuffix, dynamicText(m, true), info.Mode().Perm())
}

// SaveMembers durably makes m the membership that the next start reads. It
// does nothing if there is no file.
//
// Replacing zoo.cfg is the one step that switches from the old membership to
// the new, so a crash leaves one or the other.
func (c *Config) SaveMembers(m *membership.Config) error {
	if c.Path == "" {
		return nil
	}
	path, err := filepath.Abs(c.Path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	static, err := readText(path)
	if err != nil {
		return err
	}
	dynamicFile := path + dynamicSuffix + strconv.FormatUint(uint64(m.Version()), 16)
	pointer, err := dynamicFileLine(dynamicFile)
	if err != nil {
		return err
	}
	lines, mode := splitLines(path, static), info.Mode().Perm()
	if !slices.ContainsFunc(lines, func(l line) bool { return l.key == dynamicFileKey }) {
		if err := writeAtomic(path+".bak", static, mode); err != nil {
			return err
		}
	}
	if err := writeAtomic(dynamicFile, dynamicText(m, false), mode); err != nil {
		return err
	}
	self, _ := m.Server(c.ServerID)
	if err := writeAtomic(path, rewrite(lines, pointer, self.ClientPort != 0), mode); err != nil {
		return err
	}
	return c.dropNext(m.Version())
}

// dropNext keeps a proposal that is newer than the committed version. The
// removal need not be durable, since Load ignores any other.
func (c *Config) dropNext(committed int64) error {
	if next, _ := c.readNext(committed); next != nil {
		return nil
	}
	if err := os.Remove(c.Path + nextSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// dynamicText sorts the lines, as Apache does.
func dynamicText(m *membership.Config, withVersion bool) string {
	lines := strings.Split(string(m.Text()), "\n")
	if !withVersion {
		lines = lines[:len(lines)-1]
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func dynamicFileLine(path string) (string, error) {
	path = filepath.ToSlash(path)
	var line strings.Builder
	line.WriteString(dynamicFileKey + "=")
	for _, r := range path {
		if r < ' ' || r > '~' || r == '\\' {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	if _, read, _ := decodeLine(line.String()); read != path {
		return "", fmt.Errorf("%s: a properties file cannot name the path %q", dynamicFileKey, path)
	}
	return line.String(), nil
}

// rewrite puts pointer in place of the lines that the dynamic file takes over,
// and keeps all others as they are.
func rewrite(lines []line, pointer string, dropClientPort bool) string {
	superseded := func(l line) bool {
		return membership.IsKey(l.key) || l.key == dynamicFileKey || l.key == "peerType" ||
			dropClientPort && (l.key == "clientPort" || l.key == "clientPortAddress")
	}
	if len(lines) > 0 && strings.HasSuffix(lines[0].raw, "\r\n") {
		pointer += "\r"
	}
	place := max(slices.IndexFunc(lines, func(l line) bool { return membership.IsKey(l.key) || l.key == dynamicFileKey }), 0)
	var text strings.Builder
	for i, l := range lines {
		if i == place {
			text.WriteString(pointer + "\n")
		}
		if !superseded(l) {
			text.WriteString(l.raw)
		}
	}
	return text.String()
}
