//go:build interop

package clients

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch/stage"
)

var server = flag.String("server", "", stage.ServerUsage)

func TestOldestJava(t *testing.T) {
	java := stage.CompileJava(t, "testdata/java/oldest.txt", "testdata/java/Driver.java")
	exercise(t, func(hosts string) *exec.Cmd { return java.Command("Driver", hosts) }) // it has no multi
}

func TestNewestJava(t *testing.T) {
	java := stage.CompileJava(t, "testdata/java/jars.txt", "testdata/java/Driver.java", "testdata/java/NewestDriver.java")
	exercise(t, func(hosts string) *exec.Cmd { return java.Command("NewestDriver", hosts) }, multi, newerRequests)
}

func TestC(t *testing.T) {
	driver := filepath.Join(t.TempDir(), "driver")
	stage.Run(t, "gcc", "-Wall", "-Wextra", "-Werror", "-DTHREADED", "-o", driver, "testdata/c/driver.c", "-lzookeeper_mt")
	exercise(t, func(hosts string) *exec.Cmd { return exec.Command(driver, hosts) }, multi)
}

func TestNode(t *testing.T) {
	dir := t.TempDir()
	stage.Check(t, os.CopyFS(dir, os.DirFS("testdata/node")))
	stage.Run(t, "npm", "ci", "--prefix", dir, "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
	exercise(t, func(hosts string) *exec.Cmd { return exec.Command("node", filepath.Join(dir, "driver.cjs"), hosts) }, multi)
}
