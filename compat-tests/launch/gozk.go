package launch

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/orphan"
)

// keepBuilds is how long a binary stays in the cache after it was last built.
const keepBuilds = 6 * time.Hour

var builtGozk = sync.OnceValues(buildGozk)

// Gozk builds this checkout's gozk, once in a process. The go test cache does
// not see that dependency, so run tests that use it with -count=1.
func Gozk() (*Program, error) {
	binary, err := builtGozk()
	if err != nil {
		return nil, err
	}
	return GozkAt(binary), nil
}

// GozkAt returns the program for a gozk executable, given by its absolute path.
func GozkAt(binary string) *Program {
	return &Program{Name: "gozk", Binary: binary, server: func(configFile string, jvmFlags []string) *exec.Cmd {
		cmd := exec.Command(binary, "server", configFile)
		cmd.Env = append(os.Environ(), "JVMFLAGS="+strings.Join(jvmFlags, " "), "SERVER_JVMFLAGS=")
		cmd.SysProcAttr = orphan.DieWithParent()
		return cmd
	}}
}

// buildGozk names the binary by its content, so that a later build by another
// process cannot change what this one runs.
func buildGozk() (string, error) {
	dir, err := cacheDir("builds")
	if err != nil {
		return "", err
	}
	removeOldBuilds(dir)
	scratch, err := os.MkdirTemp(dir, "building-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "gozk")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", built, "github.com/gozk/gozk/cmd/gozk")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building gozk: %w\n%s", err, out)
	}
	content, err := os.ReadFile(built)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(content)
	binary := filepath.Join(dir, fmt.Sprintf("gozk-%x", sum[:5]))
	return binary, os.Rename(built, binary)
}

func removeOldBuilds(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepBuilds {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// GozkFrom returns the executable at path, or builds this checkout if path is empty.
func GozkFrom(path string) (*Program, error) {
	if path == "" {
		return Gozk()
	}
	binary, err := filepath.Abs(path)
	return GozkAt(binary), err
}
