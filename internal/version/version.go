// Package version names this build.
package version

import (
	"runtime/debug"
	"time"
)

// Protocol is the ZooKeeper release whose behaviour gozk matches. Clients and
// monitors choose features by it.
const Protocol = "3.9.6"

// Long returns the version as the four-letter words show it, in the form that
// go-zookeeper parses. The date is the commit's, if the build recorded one.
func Long() string {
	built := time.Unix(0, 0)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if when, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
				built = when
			}
		}
	}
	return Protocol + "-gozk, built on " + built.UTC().Format("01/02/2006 15:04 MST")
}
