// Package version names this build.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"time"
)

// Protocol is the ZooKeeper release whose behaviour gozk matches. Clients and
// monitors choose features by it.
const Protocol = "3.9.6"

// A Build is what the Go toolchain recorded about this binary.
type Build struct {
	Version  string    `json:"version"` // the module's, from its tag or commit
	Protocol string    `json:"zookeeper"`
	Commit   string    `json:"commit,omitempty"`
	Time     time.Time `json:"time,omitzero"` // the commit's
	Go       string    `json:"go"`
	Platform string    `json:"platform"`
}

// Current describes this binary.
func Current() Build {
	b := Build{Version: "(devel)", Protocol: Protocol, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(info.Main.Version, b.Version)
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Commit = setting.Value
			case "vcs.time":
				b.Time, _ = time.Parse(time.RFC3339, setting.Value)
			}
		}
	}
	return b
}

// Long returns the version as the four-letter words show it, in the form that
// go-zookeeper parses. The date is the commit's, if the build recorded one.
func Long() string {
	built := Current().Time
	if built.IsZero() {
		built = time.Unix(0, 0)
	}
	return Protocol + "-gozk, built on " + built.UTC().Format("01/02/2006 15:04 MST")
}
