package zktest

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/node/fixture"
)

// An Option changes how servers are set up.
type Option func(*fixture.Settings)

// WithConfig adds settings to every server: zoo.cfg lines such as
// "tickTime=100", or flags such as "-Dreadonlymode.enabled=true".
//
// With "clientPort=N", server 1 listens on port N, server 2 on N+1, and so on.
func WithConfig(settings ...string) Option {
	return func(s *fixture.Settings) {
		for _, setting := range settings {
			if strings.HasPrefix(setting, "-D") {
				s.Flags = append(s.Flags, setting)
			} else {
				s.Lines = append(s.Lines, setting)
			}
		}
	}
}

// WithDir keeps the data on disk, and leaves it there. A standalone server uses
// dir itself. A member of an ensemble uses a subdirectory named after its ID, and
// writes its zoo.cfg and myid there.
func WithDir(dir string) Option { return func(s *fixture.Settings) { s.Dir = dir } }

// WithLog sends the servers' log to w.
func WithLog(w io.Writer) Option { return func(s *fixture.Settings) { s.Log = w } }

// WithObservers adds n observers to an ensemble. Their IDs follow the voters'.
func WithObservers(n int) Option { return func(s *fixture.Settings) { s.Observers = n } }

// takeClientPort removes the setting, since each server gets a port of its own.
func takeClientPort(s *fixture.Settings) (uint16, error) {
	var port uint64
	var others []string
	for _, line := range s.Lines {
		key, value, _ := strings.Cut(line, "=")
		var err error
		if strings.TrimSpace(key) != "clientPort" {
			others = append(others, line)
		} else if port, err = strconv.ParseUint(strings.TrimSpace(value), 10, 16); err != nil {
			return 0, fmt.Errorf("zktest: clientPort must be from 0 to 65535, not %q", value)
		}
	}
	s.Lines = others
	return uint16(port), nil
}
