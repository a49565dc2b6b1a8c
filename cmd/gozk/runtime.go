package main

import (
	"os"
	"runtime"
)

// tuneRuntime fits the Go runtime to a server. Keep the result alive.
func tuneRuntime() (ballast []byte) {
	// A thread that waits for the disk keeps its processor for a while, and one
	// nearly always does.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	// The tree is not on the heap, which is so small that the collector would run
	// all the time. Untouched memory spaces it out and is never resident.
	return make([]byte, 16<<20)
}
