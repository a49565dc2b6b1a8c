package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestShellScriptKeepsOneSessionAndStopsAtAFailure(t *testing.T) {
	c, _ := newCLI(t)
	script := "create /a\ncd a # a comment\ncreate -e 'b c' data\nget 'b c'\nls ..\nget none\ncreate /late\n"
	if out := c.given(script).fails(exitNoNode, "line 6: /a/none", "shell"); out != "/a\n/a/b c\ndata\na\nzookeeper\n" {
		t.Errorf("the script printed %q", out)
	}
	c.prints("/\n  a\n  zookeeper\n    config\n    quota\n", "tree")
	c.given("ls --timeout 1s").fails(exitFailure, "--timeout belongs", "shell")
}

func TestShellHelpNamesNoProgram(t *testing.T) {
	c, _ := newCLI(t)
	out := c.given("help\nhelp get\n").ok("shell")
	for _, want := range []string{"\n  COMMAND\n", `Use "help COMMAND"`, "\n  get PATH"} {
		if !strings.Contains(out, want) {
			t.Errorf("help lacks %q:\n%s", want, out)
		}
	}
}

func TestShellRefusesAnEmptyPath(t *testing.T) {
	c, _ := newCLI(t)
	c.given("create -p /a/b\ncd /a\nrm -r ''\n").fails(exitFailure, "line 3: the path is empty", "shell")
	c.prints("b\n", "ls", "/a")
}

func TestInputMayBeginWithAByteOrderMark(t *testing.T) {
	c, _ := newCLI(t)
	check(t, os.WriteFile(filepath.Join(c.dir, "login"), []byte(byteOrderMark+"user:word\r\n"), 0o600))
	c.given(byteOrderMark+"create /a text --acl auth::r\r\n").ok("shell", "--digest-file", "login")
	c.prints("text", "get", "/a", "--digest", "user:word")
	c.given(byteOrderMark+`{"gozkExport":1,"root":"/b"} {"path":"/b","data":"more"} {"end":true}`).ok("import", "-")
	c.prints("more", "get", "/b")
}
