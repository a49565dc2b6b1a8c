package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/gozk/gozk/zktest"
)

// A cli runs the real binary in a directory of its own, against one server list.
type cli struct {
	t                  *testing.T
	dir, server, stdin string
}

func newCLI(t *testing.T, options ...zktest.Option) (cli, *zktest.Server) {
	t.Parallel()
	server := zktest.NewServer(t, options...)
	return cli{t: t, dir: t.TempDir(), server: server.Addr}, server
}

func (c cli) at(server string) cli { c.server = server; return c }
func (c cli) given(in string) cli  { c.stdin = in; return c }

func (c cli) command(args ...string) *exec.Cmd {
	cmd := command(c.t, c.dir, args...)
	cmd.Env = append(cmd.Env, "GOZK_SERVER="+c.server, "GOZK_DIGEST=")
	cmd.Stdin = strings.NewReader(c.stdin)
	return cmd
}

func (c cli) run(code int, args ...string) (stdout, stderr string) {
	c.t.Helper()
	var out, errOut bytes.Buffer
	cmd := c.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("%.200q gave %v, want exit code %d:\n%.2000s%s", args, err, code, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func (c cli) ok(args ...string) string {
	c.t.Helper()
	out, _ := c.run(0, args...)
	return out
}

func (c cli) prints(want string, args ...string) {
	c.t.Helper()
	if got := c.ok(args...); got != want {
		c.t.Errorf("%q printed %q, want %q", args, got, want)
	}
}

// fails wants one line that names the cause, and returns the standard output.
func (c cli) fails(code int, cause string, args ...string) string {
	c.t.Helper()
	out, complaint := c.run(code, args...)
	if strings.Count(complaint, "\n") != 1 || !strings.Contains(complaint, cause) {
		c.t.Errorf("%.200q complained %q, want one line with %q", args, complaint, cause)
	}
	return out
}

func (c cli) decode(value any, args ...string) {
	c.t.Helper()
	check(c.t, json.Unmarshal([]byte(c.ok(append(args, "--json")...)), value))
}

func wantTexts(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	c, server := newCLI(t)
	wantTexts(t, c.ok("version"), "gozk ", "ZooKeeper 3.9")
	wantTexts(t, c.ok("completion", "bash"), "__complete")
	check(t, server.Seed(map[string]string{"/app/one": "", "/app/two": ""}))
	if got := c.ok("__complete", "get", "/app/t"); !strings.HasPrefix(got, "/app/two\n:") {
		t.Errorf("the completions are %q", got)
	}
}
