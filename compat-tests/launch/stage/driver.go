package stage

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

// Start runs cmd until the test ends. What it prints is shown if the test fails.
func Start(t *testing.T, name string, cmd *exec.Cmd) *launch.Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output.log"))
	Check(t, err)
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	process, err := launch.StartProcess(cmd)
	Check(t, err)
	t.Cleanup(func() {
		process.Kill()
		text, _ := os.ReadFile(log.Name())
		logIfFailed(t, name, string(text))
	})
	return process
}

// A Driver is a program that answers each line of input with one line of output.
type Driver struct {
	*launch.Process
	t       *testing.T
	input   io.Writer
	output  *os.File
	answers *bufio.Reader
}

// Drive is Start for a driver.
func Drive(t *testing.T, name string, cmd *exec.Cmd) *Driver {
	t.Helper()
	input, err := cmd.StdinPipe()
	Check(t, err)
	output, theirs, err := os.Pipe()
	Check(t, err)
	defer theirs.Close()
	t.Cleanup(func() { output.Close() })
	cmd.Stdout = theirs
	return &Driver{Start(t, name, cmd), t, input, output, bufio.NewReader(output)}
}

// Ask returns the answer to a command.
func (d *Driver) Ask(command string) string {
	d.t.Helper()
	Check(d.t, d.output.SetReadDeadline(time.Now().Add(patience)))
	_, _ = fmt.Fprintln(d.input, command) // if the driver has exited, the read says so
	answer, err := d.answers.ReadString('\n')
	if err != nil {
		d.t.Fatalf("%.80s: no answer: %v", command, err)
	}
	return strings.TrimSpace(answer)
}

// Play runs a script whose lines are "command => answer".
func (d *Driver) Play(script string) {
	d.t.Helper()
	for _, line := range strings.Split(strings.TrimSpace(script), "\n") { // an iterator would hide the caller from Helper
		command, want, _ := strings.Cut(line, "=>")
		command, want = strings.TrimSpace(command), strings.TrimSpace(want)
		if got := d.Ask(command); got != want {
			d.t.Fatalf("%.80s: got %.200q, want %.200q", command, got, want)
		}
	}
}

// Await repeats a command until it gets the answer.
func (d *Driver) Await(command, want string) {
	d.t.Helper()
	Await(d.t, command, want, func() string { return d.Ask(command) })
}
