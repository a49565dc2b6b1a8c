// Package stage is for tests that run other people's programs against an
// ensemble of three processes. Its functions end the test when they fail, so
// they belong on the test's goroutine.
package stage

import (
	"os/exec"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

// patience bounds every wait.
const patience = 2 * time.Minute

// ServerUsage describes a flag whose value goes to Server.
const ServerUsage = `the path of a gozk executable, or "apache" for a control run; by default this checkout is built`

// Server returns the program that choice names.
func Server(t *testing.T, choice string) *launch.Program {
	t.Helper()
	if choice == "apache" {
		program, err := launch.Apache(launch.ApacheLatest)
		Check(t, err)
		return program
	}
	program, err := launch.GozkFrom(choice)
	Check(t, err)
	return program
}

// Check ends the test if there is an error.
func Check(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// Run runs a command that must succeed.
func Run(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// Await repeats look until it returns want.
func Await[T comparable](t *testing.T, what string, want T, look func() T) {
	t.Helper()
	start := time.Now()
	for got := look(); got != want; got = look() {
		if time.Since(start) > patience {
			t.Fatalf("%s: still %v, want %v", what, got, want)
		}
		time.Sleep(min(time.Second, 20*time.Millisecond+time.Since(start)/10))
	}
	t.Logf("%s: %v after %v", what, want, time.Since(start).Round(time.Millisecond))
}

func logIfFailed(t *testing.T, name, log string) {
	if t.Failed() {
		t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-4000):])
	}
}
