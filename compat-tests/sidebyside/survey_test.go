//go:build interop

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
)

// TestMain lets the test's executable be the command, which starts itself as the no-tree responder.
func TestMain(m *testing.M) {
	if os.Getenv("GOZK_BE_SIDEBYSIDE") != "" {
		main()
		return
	}
	m.Run()
}

func TestEverySurveyRowRunsOnGozk(t *testing.T) {
	gozk, err := launch.Gozk()
	if err != nil {
		t.Fatal(err)
	}
	for _, servers := range []int{1, 3} {
		t.Run(serversTitle(servers), func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0], "--only=gozk", "--gozk", gozk.Binary, "--dir", t.TempDir(), "--sections=survey,growth",
				fmt.Sprint("--servers=", servers), "--scale=0.002", "--rounds=1", "--round=5ms", "--warm-up=0")
			cmd.Env = append(os.Environ(), "GOZK_BE_SIDEBYSIDE=1")
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			var want []string
			for _, g := range new(comparison).groups(servers) {
				for _, r := range g.rows {
					if servers > 1 || !r.quorum {
						want = append(want, "| "+r.name+" |")
					}
				}
			}
			for _, g := range growables() {
				want = append(want, g.label)
			}
			for _, text := range want {
				if !strings.Contains(string(out), text) {
					t.Errorf("the tables lack %q", text)
				}
			}
		})
	}
}
