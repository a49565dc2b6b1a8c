package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
)

const (
	idleSessions = 1000
	commandRuns  = 21
)

// A watcher asks the admin port for its paths once in each interval.
type watcher struct {
	name  string
	every time.Duration
	paths []string
}

func watchers() []watcher {
	return []watcher{
		{"a scrape", time.Second, []string{"/metrics"}}, // 15 s is more usual
		{"a console refresh", 2 * time.Second, []string{"/console/api/status", "/console/api/sessions", "/console/api/members"}},
	}
}

// operations measures gozk's tools and its admin port, on Linux.
func (c *comparison) operations(ctx context.Context) (*table, error) {
	if c.only == "apache" {
		return nil, errors.New("this section is of gozk alone")
	}
	cl, err := c.newCluster(0)
	if err != nil {
		return nil, err
	}
	defer cl.discard()
	m := cl.Members[0]
	m.Lines = append(m.Lines, "admin.enableServer=true", "admin.serverAddress=127.0.0.1", fmt.Sprint("admin.serverPort=", m.Ports.Spare[0]))
	if err := m.Configure(nil); err != nil {
		return nil, err
	}
	if _, err := timeStart(ctx, m, c.programs[0]); err != nil {
		return nil, err
	}
	tree, err := cl.fill(ctx, c.largeZnodes, largeZnodeSize)
	if err != nil {
		return nil, err
	}
	t := &table{c.largeTitle("Operating one server"), [][]string{{"Measure", "gozk", "Goal"}}}
	if err := c.addThroughputShares(ctx, t, m, tree); err != nil {
		return nil, err
	}
	if err := c.addCPUShares(ctx, t, m); err != nil {
		return t, err
	}
	return t, c.addCommandTimes(ctx, t, m)
}

// addThroughputShares restarts the server for each round, since the console's
// sampling of requests goes on once it has begun.
func (c *comparison) addThroughputShares(ctx context.Context, t *table, m *launch.Member, tree *bench.Tree) error {
	get, err := bench.FindWorkload("get")
	if err != nil {
		return err
	}
	shares := make([]samples, len(watchers()))
	for range c.rounds {
		if err := m.Terminate(); err != nil {
			return err
		}
		if _, err := timeStart(ctx, m, m.Program); err != nil {
			return err
		}
		if _, err := tree.Run(ctx, get, settle); err != nil {
			return err
		}
		alone, err := tree.Run(ctx, get, c.duration)
		if err != nil {
			return err
		}
		for i, w := range watchers() {
			var watched bench.Result
			if err := w.during(ctx, m, func() (err error) {
				watched, err = tree.Run(ctx, get, c.duration)
				return err
			}); err != nil {
				return err
			}
			status("%s op/s alone, %s with %s", bench.FormatCount(alone.Rate()), bench.FormatCount(watched.Rate()), w.name)
			shares[i] = append(shares[i], 100*watched.Rate()/alone.Rate())
		}
	}
	for i, w := range watchers() {
		t.rows = append(t.rows, []string{
			fmt.Sprintf("Throughput of %v that is left with %s every %v", get, w.name, w.every),
			fmt.Sprintf("%.1f%%", shares[i].median()), "over 98%",
		})
	}
	return nil
}

// addCPUShares repeats each poll on an otherwise idle server. Unlike throughput,
// its CPU time hardly depends on what else the machine does.
func (c *comparison) addCPUShares(ctx context.Context, t *table, m *launch.Member) error {
	for range idleSessions {
		conn, err := client.Dial(ctx, m.Addr, client.NewSession(time.Minute))
		if err != nil {
			return err
		}
		defer conn.Close()
	}
	for _, w := range watchers() {
		before, err := cpuTime(m)
		polls := 0
		for end := time.Now().Add(min(c.duration, 5*time.Second)); err == nil && time.Now().Before(end); polls++ {
			err = w.poll(ctx, m)
		}
		after, readErr := cpuTime(m)
		if err := errors.Join(err, readErr); err != nil {
			return err
		}
		each := float64(after-before) / float64(polls)
		t.rows = append(t.rows, []string{
			fmt.Sprintf("Server CPU for %s every %v, with %s sessions", w.name, w.every, bench.FormatCount(idleSessions)),
			fmt.Sprintf("%s, %.2f%% of a core", formatTime(each), 100*each/float64(w.every)), "under 2%",
		})
	}
	return nil
}

func (c *comparison) addCommandTimes(ctx context.Context, t *table, m *launch.Member) error {
	for _, command := range []struct {
		label, goal string
		runs        int
		args        []string
	}{
		{"`gozk get`", "under 30 ms", commandRuns, []string{"get", "/zookeeper", "--server", m.Addr}},
		{"`gozk create`", "under 30 ms", commandRuns, []string{"create", "--sequential", "/n", "--server", m.Addr}},
		{"`gozk inspect`, of every file that the server kept", "under 2 s", c.rounds, []string{"inspect", m.DataDir()}},
	} {
		var times samples
		for range command.runs {
			begin := time.Now()
			if out, err := exec.CommandContext(ctx, m.Program.Binary, command.args...).CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", command.label, err, out)
			}
			times = append(times, float64(time.Since(begin)))
		}
		t.rows = append(t.rows, []string{command.label + ", from exec to exit", formatTime(times.median()), command.goal})
	}
	return nil
}

// during polls from the start of work until its end.
func (w watcher) during(ctx context.Context, m *launch.Member, work func() error) error {
	var group errgroup.Group
	done := make(chan struct{})
	group.Go(func() error {
		for tick := time.Tick(w.every); ; {
			if err := w.poll(ctx, m); err != nil {
				return err
			}
			select {
			case <-tick:
			case <-done:
				return nil
			}
		}
	})
	err := work()
	close(done)
	return errors.Join(err, group.Wait())
}

func (w watcher) poll(ctx context.Context, m *launch.Member) error {
	for _, path := range w.paths {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", m.Ports.Spare[0], path), nil)
		if err != nil {
			return err
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, reply.Body)
		if reply.Body.Close(); err != nil || reply.StatusCode != http.StatusOK {
			return errors.Join(fmt.Errorf("%s answered %s", path, reply.Status), err)
		}
	}
	return nil
}

// cpuTime returns the user and system time of a process, which Linux counts in hundredths of a second.
func cpuTime(m *launch.Member) (time.Duration, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", m.Pid()))
	if err != nil {
		return 0, fmt.Errorf("%v has ended, or this is not Linux: %w", m, err)
	}
	const userTimeField = 11 // after the command's name
	_, rest, _ := strings.Cut(string(text), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[userTimeField:], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}
