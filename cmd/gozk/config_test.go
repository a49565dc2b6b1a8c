package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestConfigCheckShowsSourcesAndWritesNothing(t *testing.T) {
	t.Parallel()
	dir := configured(t, "", "dataDir=data", "clientPort=0", "tickTim=5", "DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU=")
	cmd := command(t, dir, "config", "check", "zoo.cfg")
	cmd.Env = append(cmd.Env, "JVMFLAGS=-Xmx1g -Djute.maxbuffer=4096")
	out := wantExit(t, cmd, 0, "warning: zoo.cfg:3: tickTim: unknown key")
	for _, row := range []string{"zoo.cfg:2 +clientPort=0", "JVMFLAGS +jute.maxbuffer=4096", "default +tickTime=3000"} {
		if !regexp.MustCompile("(?m)^" + row + "$").MatchString(out) {
			t.Errorf("no row %q in:\n%s", row, out)
		}
	}
	if strings.Contains(out, "D/InIHSb7") {
		t.Errorf("a secret was printed:\n%s", out)
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the directory holds %v (%v)", files, err)
	}
}

func TestBadConfigIsRefusedByName(t *testing.T) {
	t.Parallel()
	ensemble := func(more ...string) []string {
		return append([]string{"dataDir=data", "clientPort=0", "initLimit=10", "syncLimit=5", "server.1=127.0.0.1:1:2"}, more...)
	}
	const second = "server.2=127.0.0.1:3:4"
	for name, c := range map[string]struct {
		myid        string
		lines, want []string
	}{
		"every problem": {"", []string{"clientPort=http", "tickTime=0"}, []string{"zoo.cfg:1: clientPort: expected", "zoo.cfg:2: tickTime: expected", "dataDir: is not set"}},
		"no myid":       {"", ensemble(second), []string{"myid", "expected this server's id"}},
		"bad myid":      {"one", ensemble(second), []string{"myid", `found "one"`}},
		"wrong myid":    {"7", ensemble(second), []string{"holds 7, but there is no server.7 line"}},
		"duplicate id":  {"1", ensemble(second, "server.2=127.0.0.1:5:6"), []string{"server.2"}},
		"port clash":    {"1", ensemble("server.2=127.0.0.1:2:3"), []string{"server.1", "server.2", "127.0.0.1:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := configured(t, c.myid, c.lines...)
			if wantExit(t, command(t, dir, "config", "check", "zoo.cfg"), exitBadConfig, c.want...); !t.Failed() {
				wantExit(t, command(t, dir, "server", "zoo.cfg"), exitBadConfig, c.want...)
			}
		})
	}
	wantExit(t, command(t, t.TempDir(), "config", "check", "missing.cfg"), exitBadConfig, "missing.cfg")
	wantExit(t, command(t, t.TempDir(), "config", "chekc"), exitFailure, "chekc")
}
