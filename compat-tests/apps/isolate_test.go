//go:build interop && linux

package apps

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/compat-tests/launch/stage"
)

var (
	server  = flag.String("server", "", stage.ServerUsage)
	workDir = flag.String("isolated", "", "set by the test when it runs itself in namespaces")
)

// isolate calls fetch, then runs the test again in new namespaces, where it
// calls run. The application there can use fixed ports, reaches nothing but the
// test's own processes, and leaves none behind. Both get the same directory.
func isolate(t *testing.T, fetch func(dir string), run func(dir string, ensemble *stage.Ensemble)) {
	program := stage.Server(t, *server)
	if *workDir != "" {
		stage.Check(t, syscall.Sethostname([]byte("localhost")))
		stage.Run(t, "ip", "link", "set", "lo", "up")
		run(*workDir, stage.StartEnsemble(t, program))
		return
	}
	dir := t.TempDir()
	fetch(dir)
	args := []string{"--net", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-current-user", "--keep-caps")
	}
	self, err := os.Executable()
	stage.Check(t, err)
	cmd := exec.Command("unshare", append(args, self, "-test.run=^"+t.Name()+"$", "-test.timeout=10m",
		fmt.Sprint("-test.v=", testing.Verbose()), "-isolated="+dir, "-server="+cmp.Or(program.Binary, *server))...)
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	process, err := launch.StartProcess(cmd)
	stage.Check(t, err)
	if !process.Wait() {
		t.Fail()
	}
}

// isolateJava is isolate for the jars and the one source file in testdata/name.
func isolateJava(t *testing.T, name, source string, run func(stage.Java, *stage.Ensemble)) {
	pins := "testdata/" + name + "/jars.txt"
	isolate(t, func(string) {
		_, err := launch.ClassPath(pins)
		stage.Check(t, err)
	}, func(_ string, ensemble *stage.Ensemble) {
		run(stage.CompileJava(t, pins, "testdata/"+name+"/"+source), ensemble)
	})
}

// wantSessionsKept checks that the ephemerals still under path have the owners
// that they had before, so that no survivor had to register anew.
func wantSessionsKept(t *testing.T, ensemble *stage.Ensemble, path string, before map[string]int64) {
	t.Helper()
	after := ensemble.Owners(path)
	changed := maps.Clone(after)
	maps.DeleteFunc(changed, func(name string, owner int64) bool { return owner != 0 && owner == before[name] })
	if len(after) == 0 || len(changed) > 0 {
		t.Errorf("the owners under %s went from %v to %v", path, before, after)
	}
}

// awaitProgress waits until the count that the driver gives for command grows.
func awaitProgress(t *testing.T, driver *stage.Driver, command string) {
	t.Helper()
	count := func() (n int) {
		answer := driver.Ask(command)
		if _, err := fmt.Sscan(answer, &n); err != nil {
			t.Fatalf("%s: %s", command, answer)
		}
		return n
	}
	goal := count() + 20
	stage.Await(t, "more "+command, true, func() bool { return count() >= goal })
}
