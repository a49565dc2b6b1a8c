//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/client"
)

// devCommand runs gozk dev in an empty directory, which is also its TMPDIR and
// must be empty afterwards.
func devCommand(t *testing.T, args ...string) *exec.Cmd {
	dir := t.TempDir()
	cmd := command(t, dir, append([]string{"dev"}, args...)...)
	cmd.Env = append(cmd.Env, "TMPDIR="+dir, "GOZK="+cmd.Path, "GOZK_DIGEST=")
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("%q left %v, %v", args, left, err)
		}
	})
	return cmd
}

// firstLine starts cmd. Its output closes only once every process that
// inherited it has ended, which allEnded waits for.
func firstLine(t *testing.T, cmd *exec.Cmd) (line string, allEnded func()) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	cmd.Stdout, cmd.Stderr = w, os.Stderr
	check(t, cmd.Start())
	w.Close()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		r.Close()
	})
	check(t, r.SetReadDeadline(time.Now().Add(patience/2)))
	out := bufio.NewReader(r)
	line, err = out.ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line), func() {
		t.Helper()
		if rest, err := io.ReadAll(out); err != nil || len(rest) > 0 {
			t.Fatalf("%q went on with %q, %v", cmd.Args, rest, err)
		}
	}
}

func wantCode(t *testing.T, cmd *exec.Cmd, code int) {
	t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		t.Errorf("%q gave %v, want exit code %d", cmd.Args[1:], err, code)
	}
}

func TestDevServesUntilTerminated(t *testing.T) {
	t.Parallel()
	cmd := devCommand(t)
	addr, allEnded := firstLine(t, cmd)
	do(t, dial(t, addr, client.NewSession(patience)), createOp("/a"))
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	allEnded()
	wantCode(t, cmd, 0)
}

func TestDevEnsembleOnChosenPorts(t *testing.T) {
	t.Parallel()
	port := reserved(t, 1)[0].Ports.Spare[0]
	line, _ := firstLine(t, devCommand(t, "--nodes", "3", "--json", "--port", fmt.Sprint(port)))
	var ready struct {
		Connect, Control string
		Servers          []string
	}
	check(t, json.Unmarshal([]byte(line), &ready))
	want := fmt.Sprintf("127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d", port, port+1, port+2)
	if ready.Connect != want || !slices.Equal(ready.Servers, strings.Split(want, ",")) {
		t.Fatalf("it printed %s", line)
	}
	response, err := http.Post(ready.Control+"/servers/3/kill", "", nil)
	check(t, err)
	response.Body.Close()
	if answer, _ := client.FourLetterWord(ready.Servers[2], "ruok"); response.StatusCode != http.StatusOK || answer != "" {
		t.Errorf("the kill gave %s, and then the server said %q", response.Status, answer)
	}
}

func TestDevEndsWithItsParent(t *testing.T) {
	for name, args := range map[string]string{
		"alone":                   "",
		"with a command":          `-- sh -c 'sleep 60 & echo started; wait'`,
		"with a stubborn command": `-- sh -c 'trap "" TERM; echo started; sleep 60'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parent := underShell(t, "dev "+args)
			_, allEnded := firstLine(t, parent)
			check(t, parent.Process.Kill())
			allEnded()
		})
	}
}

// underShell returns a shell that runs gozk as its child and waits for it.
func underShell(t *testing.T, args string) *exec.Cmd {
	binary := built(t).Binary // A cold build must not use up the time limit.
	return exec.CommandContext(bounded(t), "sh", "-c", `"$0" `+args+" & wait", binary)
}

func TestDevStopsWhileItWaitsForItsSeed(t *testing.T) {
	t.Parallel()
	cmd := devCommand(t, "--seed", "-", "--", "touch", "ran")
	seed, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	// This is more than a pipe holds, so it returns only once gozk is reading.
	_, err = seed.Write(make([]byte, 4<<20))
	check(t, err)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	wantCode(t, cmd, exitInterrupted)
}

func TestDevRunsACommand(t *testing.T) {
	t.Parallel()
	seed := filepath.Join(t.TempDir(), "seed")
	const export = `{"gozkExport":1,"root":"/app/v1"}
{"path":"/app/v1","data":"top","acl":["world:anyone:r"]}
{"path":"/app/v1/key","base64":"AP8="}
{"end":true,"znodes":2}
`
	check(t, os.WriteFile(seed, []byte(export), 0o600))
	if out := wantExit(t, devCommand(t, "--nodes=3", "--seed", seed, "--", built(t).Binary, "export", "/app/v1"), 0); !strings.HasPrefix(out, export) {
		t.Errorf("the seed came back as\n%s", out)
	}
	piped := devCommand(t, "--seed", "-", "--", built(t).Binary, "get", "/app/v1")
	piped.Stdin = strings.NewReader(export)
	wantExit(t, piped, 0, "top")

	cmd := devCommand(t, "--", "sh", "-c", `cat; echo "${GOZK_CONTROL%:*}"; exit 42`)
	cmd.Stdin = strings.NewReader("in ")
	if out := wantExit(t, cmd, 42); out != "in http://127.0.0.1\n" {
		t.Errorf("the output is %q", out)
	}
	wantExit(t, devCommand(t, "--", "sh", "-c", "kill -KILL $$"), 128+9)
	wantExit(t, devCommand(t, "--config", "tickTme=1", "--", "true"), 0, "the nearest known one is tickTime")
	wantExit(t, devCommand(t, "--verbose", "--", "true"), 0, "node=1")
}

func TestDevEndsWhatItsCommandLeaves(t *testing.T) {
	t.Parallel()
	cmd := devCommand(t, "--", "sh", "-c", "sleep 60 & echo started")
	_, allEnded := firstLine(t, cmd)
	allEnded()
	wantCode(t, cmd, 0)
}

func TestDevServesWhileItsCommandHandlesASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		cmd := devCommand(t, "--", "sh", "-c", `trap '"$GOZK" ls / >/dev/null && exit 7' INT TERM; echo started; while :; do sleep 0.1; done`)
		_, allEnded := firstLine(t, cmd)
		check(t, cmd.Process.Signal(signal))
		allEnded()
		wantCode(t, cmd, 7)
	}
}

func TestDevRefusesBadInput(t *testing.T) {
	t.Parallel()
	port := reserved(t, 1)[0].Ports.Spare[0]
	taken, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+1))
	check(t, err)
	defer taken.Close()
	cut := filepath.Join(t.TempDir(), "cut")
	check(t, os.WriteFile(cut, []byte(`{"gozkExport":1,"root":"/a"}`), 0o600))
	for _, c := range []struct {
		args  string
		code  int
		cause string
	}{
		{fmt.Sprintf("--nodes 3 --port %d -- touch ran", port), exitFailure, "gozk: server 2 cannot open its ports: listen tcp " + taken.Addr().String()},
		{"--nodse 3", exitFailure, "--nodse"},
		{"--nodes 0", exitFailure, "--nodes must be from 1 to 254, not 0"},
		{"--nodes three", exitFailure, "--nodes"},
		{"--port -1", exitFailure, "--port must be"},
		{"--nodes 3 --port 65534", exitFailure, "--port must be from 0 to 65533"},
		{"--config tickTime", exitFailure, "--config must be key=value"},
		{"--config tickTime=soon", exitFailure, "tickTime"},
		{"--config =1", exitFailure, "--config must be key=value"},
		{"--config dataDir=data", exitFailure, "--config cannot set dataDir"},
		{"--config clientPortAddress=127.0.0.1", exitFailure, "--config cannot set clientPortAddress"},
		{"--seed= -- touch ran", exitFailure, "--seed needs a file"},
		{"--seed . -- touch ran", exitFailure, "read .: is a directory"},
		{"--seed absent -- touch ran", exitFailure, "--seed absent"},
		{"--seed " + cut + " -- touch ran", exitBadData, "cut short"},
		{"touch ran", exitFailure, `unexpected "touch"`},
		{"--", exitFailure, "a command must follow"},
		{"--json -- touch ran", exitFailure, "--json does not go with a command"},
		{"-- no-such-program", exitNoCommand, "no-such-program"},
		{"-- ./absent", exitNoCommand, "./absent"},
		{"-- " + cut, exitCannotRun, cut},
	} {
		if out := wantExit(t, devCommand(t, strings.Fields(c.args)...), c.code, c.cause); strings.Count(out, "\n") != 1 {
			t.Errorf("%s printed more than a line:\n%s", c.args, out)
		}
	}
}
