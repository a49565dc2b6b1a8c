package launch

import (
	"os"
	"os/exec"
	"path/filepath"
)

// A Program is an implementation that a member can be started as.
type Program struct {
	// Name is "gozk", or "Apache" and a version.
	Name string
	// Binary is the gozk executable; empty for Apache.
	Binary string
	// ClassPath holds Apache and its libraries; empty for gozk.
	ClassPath string

	server           func(configFile string, jvmFlags []string) *exec.Cmd
	terminatedStatus int
}

func (p *Program) String() string {
	if p == nil {
		return "never started"
	}
	return p.Name
}

// cacheDir returns a directory that outlives the process.
func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "gozk", name)
	return dir, os.MkdirAll(dir, 0o700)
}
