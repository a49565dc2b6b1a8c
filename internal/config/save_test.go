package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/quorum/membership"
)

const reconfigurable = ensemble + "reconfigEnabled=true\n"

func members(t *testing.T, text string) *membership.Config {
	t.Helper()
	m, err := membership.Parse([]byte(text))
	must(t, err)
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// wantVersions restarts from the files; next is -1 for no proposal.
func wantVersions(t *testing.T, current, next int64) {
	t.Helper()
	c, gotNext := load(t, ""), int64(-1)
	if c.NextMembers != nil {
		gotNext = c.NextMembers.Version()
	}
	if c.Members.Version() != current || gotNext != next {
		t.Errorf("versions %x and %x, want %x and %x", c.Members.Version(), gotNext, current, next)
	}
}

func TestSaveWritesApachesFiles(t *testing.T) {
	const (
		head = "# mine\r\ndataDir = .\r\n"
		tail = "initLimit=7\r\nsyncLimit=3\r\nreconfigEnabled=true\r\nclientPortListenBacklog=5"
		text = head + "clientPort=2181\r\npeerType=participant\r\nserver.1=a:1:\\\r\n 2\r\nserver.2=b:1:2\r\n" + tail
		want = "server.10=a:1:2:participant\nserver.2=b:1:2:participant;0.0.0.0:2182"
	)
	c := loadText(t, text, "")
	must(t, os.Chmod("zoo.cfg", 0o640))
	m := members(t, want+"\nversion=10000000a")
	must(t, c.SaveNextMembers(m))
	wantFile(t, "zoo.cfg.dynamic.next", want+"\nversion=10000000a")
	wantVersions(t, 0, m.Version())

	must(t, c.SaveMembers(m))
	wantFile(t, "zoo.cfg.dynamic.10000000a", want)
	must(t, c.SaveMembers(m.WithVersion(0x200000001)))
	wantVersions(t, 0x200000001, -1)
	wantFile(t, "zoo.cfg.bak", text)
	dynamic, err := filepath.Abs("zoo.cfg.dynamic.200000001")
	must(t, err)
	wantFile(t, "zoo.cfg", head+"dynamicConfigFile="+filepath.ToSlash(dynamic)+"\r\n"+tail)
	if restarted := load(t, ""); !restarted.Members.SameMembers(m) || restarted.ClientAddress != ":2182" || c.Members.Version() != 0 {
		t.Errorf("restarted with %+v", restarted)
	}

	names, err := filepath.Glob("*zoo.cfg*")
	must(t, err)
	if !slices.Equal(names, []string{"zoo.cfg", "zoo.cfg.bak", "zoo.cfg.dynamic.10000000a", "zoo.cfg.dynamic.200000001"}) {
		t.Errorf("files %q", names)
	}
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o640 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestSaveKeepsClientPortThatTheLineLacks(t *testing.T) {
	c := loadText(t, reconfigurable, "")
	must(t, c.SaveMembers(c.Members.WithVersion(1)))
	if got := load(t, "").ClientAddress; got != ":2181" {
		t.Errorf("client address %q", got)
	}
}

func TestSaveKeepsANewerProposal(t *testing.T) {
	c := loadText(t, reconfigurable, "")
	must(t, c.SaveNextMembers(c.Members.WithVersion(2)))
	must(t, c.SaveMembers(c.Members.WithVersion(1)))
	wantVersions(t, 1, 2)
}

func TestInterruptedSave(t *testing.T) {
	// A directory in the way stops the save at that step.
	for _, blocked := range []string{"zoo.cfg.bak", "zoo.cfg.dynamic.1"} {
		c := loadText(t, reconfigurable, "")
		m := c.Members.WithVersion(1)
		must(t, c.SaveNextMembers(m))
		must(t, os.Mkdir(blocked, 0o700))
		if err := c.SaveMembers(m); err == nil || !strings.Contains(err.Error(), blocked) {
			t.Errorf("%s blocked: got %v", blocked, err)
		}
		wantVersions(t, 0, 1)

		must(t, os.Remove(blocked))
		must(t, c.SaveMembers(m))
		must(t, c.SaveNextMembers(m)) // as if the last step had not run
		wantVersions(t, 1, -1)
	}
}

func TestSaveInAnUnusualDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("josé #設定", 0o700))
	t.Chdir("josé #設定")
	must(t, os.WriteFile("zoo.cfg", []byte(reconfigurable), 0o600))
	must(t, os.WriteFile("myid", []byte("2"), 0o600))
	c := load(t, "")
	must(t, c.SaveMembers(c.Members.WithVersion(1)))
	wantVersions(t, 1, -1)
}

func TestSaveWithNoFileWritesNothing(t *testing.T) {
	inDirWith(t, nil)
	must(t, config.Default().SaveNextMembers(members(t, servers)))
	must(t, config.Default().SaveMembers(members(t, servers)))
	if entries, err := os.ReadDir("."); err != nil || len(entries) > 0 {
		t.Errorf("got %v, %v", entries, err)
	}
}
