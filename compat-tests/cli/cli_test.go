//go:build interop

// Package cli tests gozk's commands against Apache ZooKeeper and its files.
package cli

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

func TestCommandsAgainstApache(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	apache, err := launch.Apache(launch.ApacheLatest)
	must(err)
	gozk, err := launch.Gozk()
	must(err)
	e, err := launch.New(t.TempDir(), launch.Config{
		Voters: 3, Lines: []string{"snapCount=10", "preAllocSize=256", "initLimit=60", "syncLimit=60"},
		JVMFlags: append(launch.FrugalJVM(), "-Xmx256m"),
	})
	must(err)
	defer e.Close()
	serve := func() *launch.Member {
		must(e.Start(apache))
		leader, err := e.WaitServing(ctx)
		must(err)
		return leader
	}
	leader := serve()
	run := func(code int, want, stdin string, args ...string) string {
		t.Helper()
		var notes strings.Builder
		cmd := exec.CommandContext(ctx, gozk.Binary, args...)
		cmd.Env = []string{"GOZK_SERVER=" + strings.Join(e.Addrs(), ",")}
		cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &notes
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out)+notes.String(), want) {
			t.Fatalf("%q gave %v, want code %d and %q:\n%.3000s%s", args, err, code, want, out, &notes)
		}
		return string(out)
	}

	script := "create -p /app/a one\nset /app/a two\nget /app/a\ncreate -e /app/e\nacl /app auth::cdra world:anyone:r\ntree /app\nstat /app"
	run(0, "two\n/app/e\n/app\n  a\n  e\n", script, "shell", "--digest", "u:p")
	run(9, "--no-acl", "", "export", "/app")
	exported := run(0, `"data":"two"`, "", "export", "/app", "--digest", "u:p")
	run(0, "Imported 2", exported, "import", "-", "/copy")
	run(0, "world:anyone:r\n", "", "acl", "/copy")
	wide := `{"gozkExport":1,"root":"/wide"}{"path":"/wide"}`
	for i := range 1200 {
		wide += fmt.Sprintf(`{"path":"/wide/%01000d"}`, i)
	}
	run(0, "Imported 1201", wide+`{"end":true}`, "import", "-")
	run(0, `{"deleted":1201}`, "", "rm", "-r", "/wide", "--json")
	t.Log(run(0, "healthy", "", "status"))
	run(0, "can stop", "", "status", "--ok-to-stop", "1")

	backup := filepath.Join(t.TempDir(), "zk.zip")
	run(0, "Backed up", "", "backup", leader.ConfigFile(), backup)
	t.Log(run(0, "(matches)", "", "inspect", backup))
	run(0, `setData /app/a "two"`, "", "inspect", leader.DataDir(), "--txns")
	run(0, "", "", "create", "/lost")
	follower := e.Members[leader.ID%3]
	follower.Kill()
	run(10, "no quorum", "", "status", "--ok-to-stop", fmt.Sprint(leader.ID))

	for _, m := range e.Members {
		m.Kill()
	}
	must(follower.Wipe())
	for _, m := range e.Members {
		run(0, "into epoch", "", "restore", backup, m.ConfigFile(), "--force")
	}
	leader = serve()
	run(0, exported, "", "export", "/app", "--digest", "u:p")
	run(5, "no such znode", "", "get", "/lost")
	run(0, `all 3 servers`, "", "status", "--server", leader.Addr)
	run(0, `"zxid":"0x3e`, "", "status", "--json")
	run(0, "(matches)", "", "inspect", leader.DataDir())
}
