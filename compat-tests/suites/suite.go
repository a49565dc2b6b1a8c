package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gozk/gozk/compat-tests/launch"
)

// A server is what a suite is pointed at.
type server string

const (
	gozk   server = "gozk"
	apache server = "Apache"
)

// A suite is another project's tests, fetched and ready to run.
type suite interface {
	// units names what gets a process of its own: a test or a class.
	units() []string
	// command runs a unit, with its temporary files in dir.
	command(ctx context.Context, unit string, on server, dir string) *exec.Cmd
	// results reads each test's result from dir, given how the command ended.
	results(dir string, exit error) (map[string]result, error)
}

type programs struct {
	root         string // of the checkout
	gozk, apache *launch.Program
}

// A unit has a run for each server that it was tried on.
type unit struct {
	suite           suite
	suiteName, name string
	runs            map[server]unitRun
}

func (u *unit) String() string { return u.suiteName + "/" + u.name }

// whyNot says why the unit cannot be pointed at a server, if it cannot.
func (u *unit) whyNot(on server) string {
	switch {
	case on == gozk && u.String() == "curator/recipes.TestLeaderSelectorEdges":
		return "it loads a Java class of its own into the server"
	case on == apache && u.String() == "curator/ours.Adapter":
		return "it tests the jar that starts gozk"
	}
	return ""
}

func findPrograms(ctx context.Context, binary string) (p programs, err error) {
	if p.root, err = output(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/gozk/gozk"); err != nil {
		return p, err
	}
	if p.gozk, err = launch.GozkFrom(binary); err != nil {
		return p, err
	}
	if _, err = output(ctx, p.gozk.Binary, "version"); err != nil {
		return p, err
	}
	p.apache, err = launch.Apache(launch.ApacheLatest)
	return p, err
}

// prepare fetches the suites into dir and returns the selected units.
func prepare(ctx context.Context, o options, dir string, out io.Writer) ([]*unit, error) {
	p, err := findPrograms(ctx, o.binary)
	if err != nil {
		return nil, err
	}
	var units []*unit
	for _, source := range []struct {
		name    string
		prepare func(context.Context, string, programs) (suite, error)
	}{{"curator", prepareCurator}, {"go-zookeeper", prepareGoZookeeper}} {
		fmt.Fprintln(out, "preparing", source.name)
		own := filepath.Join(dir, source.name)
		if err := os.Mkdir(own, 0o700); err != nil {
			return nil, err
		}
		s, err := source.prepare(ctx, own, p)
		if err != nil {
			return nil, fmt.Errorf("preparing %s: %w", source.name, err)
		}
		for _, name := range s.units() {
			if u := (&unit{s, source.name, name, map[server]unitRun{}}); o.run.MatchString(u.String()) {
				units = append(units, u)
			}
		}
	}
	if len(units) == 0 {
		return nil, fmt.Errorf("nothing matches %q; --list shows the names", o.run)
	}
	return units, nil
}
