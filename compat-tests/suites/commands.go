package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// isolated returns a command with a network and process ids of its own. The
// suites pick ports by chance, and leave servers running when a test panics.
func isolated(ctx context.Context, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "setpriv", append([]string{
		"--pdeathsig", "KILL",
		"unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", `ip link set lo up && "$@"`, "sh", program,
	}, args...)...)
}

// output runs a tool and returns what it printed.
func output(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
