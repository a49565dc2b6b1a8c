package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// A Member is one server's directory and ports, and the process that uses them.
type Member struct {
	ID       int
	Observer bool
	Addr     string // for clients
	Ports    Ports
	Dir      string
	Lines    []string // read by Configure
	JVMFlags []string // read by Start
	Program  *Program // what was last started

	guard   io.Closer
	process *Process // nil unless started and not yet stopped
	paused  bool
}

var errNotRunning = errors.New("not running")

func (m *Member) String() string { return fmt.Sprintf("server %d (%v)", m.ID, m.Program) }

// Start runs program as this member. It does not wait for it to serve.
func (m *Member) Start(program *Program) error {
	if m.Running() {
		return fmt.Errorf("%v is already running", m)
	}
	log, err := os.OpenFile(m.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := program.server(m.ConfigFile(), m.JVMFlags)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.Dir, log, log
	m.Program, m.paused = program, false
	m.process, err = StartProcess(cmd)
	return err
}

// Running reports whether the member has a live process, paused or not.
func (m *Member) Running() bool { return m.process != nil && !m.process.exited() }

// Pid returns the process id, or 0 if the member is not running.
func (m *Member) Pid() int {
	if !m.Running() {
		return 0
	}
	return m.process.cmd.Process.Pid
}

// Kill sends SIGKILL, if the member is running, and waits for the exit.
func (m *Member) Kill() {
	if m.process != nil {
		m.process.Kill()
		m.process = nil
	}
}

// Terminate sends SIGTERM and waits for the exit, which must be a clean one.
func (m *Member) Terminate() error {
	if err := m.signal(syscall.SIGTERM); err != nil {
		return err
	}
	status, err := m.WaitExit(patience)
	if err == nil && status != m.Program.terminatedStatus {
		return m.explain(fmt.Errorf("exit status %d after SIGTERM", status))
	}
	return err
}

// WaitExit waits for the process to end and returns its exit status, which is
// -1 if a signal ended it. One that outlasts the timeout is killed.
func (m *Member) WaitExit(timeout time.Duration) (int, error) {
	if m.process == nil {
		return 0, fmt.Errorf("%v: %w", m, errNotRunning)
	}
	defer m.Kill()
	select {
	case <-m.process.done:
		return m.process.cmd.ProcessState.ExitCode(), nil
	case <-time.After(timeout):
		return 0, m.explain(fmt.Errorf("still running after %v", timeout))
	}
}

// Pause freezes the process with SIGSTOP, and waits until that has taken effect.
func (m *Member) Pause() error {
	m.paused = true
	if !m.Running() {
		return m.explain(errNotRunning)
	}
	return m.process.Pause()
}

// Resume undoes Pause.
func (m *Member) Resume() error {
	m.paused = false
	return m.signal(resumeSignal)
}

func (m *Member) signal(signal os.Signal) error {
	if !m.Running() {
		return m.explain(errNotRunning)
	}
	return m.process.cmd.Process.Signal(signal)
}

// ResidentBytes returns the process's resident memory, as ps reports it.
func (m *Member) ResidentBytes() (int64, error) {
	if !m.Running() {
		return 0, m.explain(errNotRunning)
	}
	rss, err := m.process.ps("rss")
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(rss, 10, 64)
	return kib << 10, err
}
