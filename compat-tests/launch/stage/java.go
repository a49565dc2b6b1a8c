package stage

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
)

// Java is a class path and a directory to run in.
type Java struct{ classPath, dir string }

// CompileJava fetches the jars that pinsFile lists and compiles sources with
// them. A warning fails the test.
func CompileJava(t *testing.T, pinsFile string, sources ...string) Java {
	t.Helper()
	jars, err := launch.ClassPath(pinsFile)
	Check(t, err)
	dir := t.TempDir()
	args := []string{"-Xlint:all", "-Werror", "-proc:none", "-cp", jars, "-d", dir}
	for _, flag := range launch.FrugalJVM() {
		args = append(args, "-J"+flag)
	}
	Run(t, "javac", append(args, sources...)...)
	return Java{dir + string(os.PathListSeparator) + jars, dir}
}

// Command takes flags, a main class and its arguments. What the program writes
// to its home, temporary or working directory goes when the test ends.
func (j Java) Command(args ...string) *exec.Cmd {
	flags := []string{"-Xmx512m", "-Duser.home=" + j.dir, "-Djava.io.tmpdir=" + j.dir, "-cp", j.classPath}
	cmd := exec.Command("java", slices.Concat(launch.FrugalJVM(), flags, args)...)
	cmd.Dir = j.dir
	return cmd
}
