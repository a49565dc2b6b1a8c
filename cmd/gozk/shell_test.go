package main

import "testing"

func TestShellScriptKeepsOneSessionAndStopsAtAFailure(t *testing.T) {
	c, _ := newCLI(t)
	script := "create /a\ncd a # a comment\ncreate -e 'b c' data\nget 'b c'\nls ..\nget none\ncreate /late\n"
	if out := c.given(script).fails(exitNoNode, "line 6: /a/none", "shell"); out != "/a\n/a/b c\ndata\na\nzookeeper\n" {
		t.Errorf("the script printed %q", out)
	}
	c.prints("/\n  a\n  zookeeper\n    config\n    quota\n", "tree")
	c.given("ls --timeout 1s").fails(exitFailure, "--timeout belongs", "shell")
}
