package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/client"
)

// The modes that srvr reports.
const (
	Standalone = "standalone"
	Leader     = "leader"
	Follower   = "follower"
	Observer   = "observer"
	ReadOnly   = "read-only"
)

// patience bounds every wait, whatever its context allows.
const patience = 2 * time.Minute

var errGaveUp = errors.New("gave up waiting")

// Srvr returns the "Name: value" lines of srvr, such as Mode, Zxid and Node
// count. A server that is not serving has none.
func (m *Member) Srvr() (map[string]string, error) {
	answer, err := client.FourLetterWord(m.Addr, "srvr")
	return parseSrvr(answer), err
}

func parseSrvr(answer string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(answer) {
		if name, value, ok := strings.Cut(line, ": "); ok {
			fields[name] = strings.TrimSpace(value)
		}
	}
	return fields
}

// Mode returns the member's mode, or "" if it is not serving.
func (m *Member) Mode() string {
	fields, _ := m.Srvr()
	return fields["Mode"]
}

// WaitMode waits until the member is in one of the modes, and returns it.
func (m *Member) WaitMode(ctx context.Context, modes ...string) (string, error) {
	var mode string
	start := time.Now()
	err := m.wait(ctx, func() error {
		// For a moment during its start, Apache accepts connections that it
		// neither answers nor closes. So no one try may take long.
		answer, err := client.FourLetterWordTimeout(m.Addr, "srvr", max(20*time.Millisecond, time.Since(start)/20))
		if mode = parseSrvr(answer)["Mode"]; slices.Contains(modes, mode) {
			return nil
		}
		return errors.Join(fmt.Errorf("the mode is %q, not one of %q", mode, modes), err)
	})
	return mode, err
}

func (m *Member) waitServing(ctx context.Context) (string, error) {
	return m.WaitMode(ctx, Standalone, Leader, Follower, Observer)
}

// WaitSession waits until the member serves and has granted one new session. It
// polls finely enough to time a start.
func (m *Member) WaitSession(ctx context.Context) (*client.Conn, error) {
	if _, err := m.waitServing(ctx); err != nil {
		return nil, err
	}
	var conn *client.Conn
	err := m.wait(ctx, func() (err error) {
		conn, err = client.Dial(ctx, m.Addr, client.NewSession(30*time.Second))
		return err
	})
	return conn, err
}

// wait repeats try until it succeeds, and fails at once if the process exits.
func (m *Member) wait(ctx context.Context, try func() error) error {
	var last error
	err := poll(ctx, func() (bool, error) {
		if !m.Running() {
			return false, errNotRunning
		}
		last = try()
		return last == nil, nil
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case errors.Is(err, errGaveUp):
		return m.explain(fmt.Errorf("timed out: %w", last))
	default:
		return m.explain(err)
	}
}

// poll slows down as the wait grows, since each try costs the server some work.
func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	start := time.Now()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %w", errGaveUp, ctx.Err())
		}
		time.Sleep(max(time.Millisecond, time.Since(start)/100))
	}
}
