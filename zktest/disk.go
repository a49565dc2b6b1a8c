package zktest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/quorum/membership"
)

// defaults give way to a user's line or flag with the same key.
const defaults = `
	tickTime=100 initLimit=300 syncLimit=100 minSessionTimeout=100 maxSessionTimeout=3600000
	maxClientCnxns=0 4lw.commands.whitelist=* extendedTypesEnabled=true preAllocSize=64`

// A disk is what a server keeps across a restart: its config and its data.
type disk interface {
	load() (node.Options, error)
	wipe() error
}

func (s *Server) newDisk(members []string) (disk, error) {
	settings := s.ensemble.settings
	lines := slices.DeleteFunc(strings.Fields(defaults), func(line string) bool {
		key, _, _ := strings.Cut(line, "=")
		return slices.ContainsFunc(slices.Concat(settings.Lines, settings.Flags), func(given string) bool {
			return strings.HasPrefix(strings.TrimPrefix(given, "-Dzookeeper."), key+"=")
		})
	})
	lines = append(lines, settings.Lines...)
	dir := settings.Dir
	if s.ensemble.standalone {
		host, port, _ := net.SplitHostPort(s.Addr)
		lines = append(lines, "clientPortAddress="+host, "clientPort="+port)
	} else {
		lines = append(append(lines, "standaloneEnabled=false"), members...)
		dir = filepath.Join(dir, strconv.FormatInt(s.ID, 10))
	}
	text := strings.Join(lines, "\n") + "\n"
	if settings.Dir == "" {
		return &memory{id: s.ID, text: text + "dataDir=/data\n", flags: settings.Flags, fs: vfs.NewMem()}, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	d := directory{path: dir, flags: settings.Flags}
	if text += "dataDir=" + escape(dir) + "\n"; s.ensemble.standalone {
		d.text = text
		return d, nil
	}
	return d, d.writeConfig(s.ID, text)
}

// memory also stands in for the dynamic config files.
type memory struct {
	id            int64
	text          string
	flags         []string
	fs            *vfs.Mem
	members, next *membership.Config
}

func (m *memory) load() (node.Options, error) {
	cfg, err := config.Parse(m.text, m.flags, m.id)
	if err != nil {
		return node.Options{}, err
	}
	if m.members != nil {
		cfg.Members = m.members
	}
	cfg.NextMembers = m.next
	return node.Options{Config: cfg, FS: m.fs, MembersFile: m}, nil
}

func (m *memory) wipe() error {
	m.fs = vfs.NewMem()
	return nil
}

func (m *memory) SaveNextMembers(next *membership.Config) error {
	m.next = next
	return nil
}

func (m *memory) SaveMembers(members *membership.Config) error {
	if m.members = members; m.next != nil && m.next.Version() <= members.Version() {
		m.next = nil
	}
	return nil
}

// A directory holds the data and, since a reconfig rewrites them, a member's
// config files.
type directory struct {
	path  string
	flags []string
	text  string // a standalone server's zoo.cfg
}

func (d directory) writeConfig(id int64, text string) error {
	// Opening the store takes its lock, so a running server's files are left alone.
	store, err := storage.Open(storage.Options{DataDir: d.path, LogDir: d.path})
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(d.path, "zoo.cfg"), []byte(text), 0o600),
		os.WriteFile(filepath.Join(d.path, "myid"), fmt.Appendln(nil, id), 0o600),
		store.Close(),
	)
}

// escape writes a path as a properties file needs it.
func escape(path string) string {
	var b strings.Builder
	for _, r := range filepath.ToSlash(path) {
		if r < ' ' || r >= utf8.RuneSelf || r == '\\' {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (d directory) load() (node.Options, error) {
	if d.text != "" {
		cfg, err := config.Parse(d.text, d.flags, 1)
		return node.Options{Config: cfg}, err
	}
	cfg, err := config.Load(filepath.Join(d.path, "zoo.cfg"), func(variable string) (words string) {
		if variable == "JVMFLAGS" {
			for _, flag := range d.flags {
				words += " " + strconv.Quote(flag)
			}
		}
		return words
	})
	return node.Options{Config: cfg}, err
}

func (d directory) wipe() error {
	return os.RemoveAll(filepath.Join(d.path, storage.VersionDir))
}
