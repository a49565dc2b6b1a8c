//go:build interop

package recipes

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

// project copies a recipe, and returns the way to run commands there with gozk on the PATH.
func project(t *testing.T, recipe string) (run func(line string) string) {
	t.Parallel()
	gozk, err := launch.Gozk()
	check(t, err)
	dir, bin := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(recipe)))
	check(t, os.Symlink(gozk.Binary, filepath.Join(bin, "gozk")))
	return func(line string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		words := strings.Fields(line)
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		// A gozk that outlived the command would hold its output open, and fail this.
		cmd.WaitDelay = time.Minute
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		return string(out)
	}
}

func TestPytest(t *testing.T) {
	run := project(t, "pytest")
	run("python3 -m venv .venv")
	run(".venv/bin/pip install --quiet --no-compile --requirement requirements.txt")
	if out := run(".venv/bin/pytest --capture=no"); !strings.Contains(out, " 1 passed") {
		t.Error(out)
	}
}

func TestNode(t *testing.T) {
	run := project(t, "node")
	run("npm install --no-audit --no-fund --ignore-scripts")
	if out := run("node --test --test-reporter=tap"); !strings.Contains(out, "# pass 1\n") {
		t.Error(out)
	}
}
