//go:build interop

package main

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if isServer(os.Args[1:]) {
		main()
		return
	}
	m.Run()
}

// TestFaults runs 3 gozk, 5 gozk with reconfig, and gozk beside Apache. A failure
// keeps its evidence in the temporary directory.
func TestFaults(t *testing.T) {
	o, err := parseOptions([]string{"--duration=135s", "--round=45s", "--seed=1"})
	if err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), o, t.Output()); err != nil {
		t.Fatal(err)
	}
}
