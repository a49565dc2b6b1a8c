package zktest

import (
	"io"
	"strings"

	"github.com/gozk/gozk/internal/node/fixture"
)

// An Option changes how servers are set up.
type Option func(*fixture.Settings)

// WithConfig adds settings to every server: zoo.cfg lines such as
// "tickTime=100", or flags such as "-Dreadonlymode.enabled=true".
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
