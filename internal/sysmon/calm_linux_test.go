package sysmon_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheMonitorIsCalmed(t *testing.T) {
	probe := filepath.Join(t.TempDir(), "probe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", probe, "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for processors, wantCalm := range map[string]bool{"1": true, "2": true, "8": true, "9": false} {
		run := exec.Command(probe)
		run.Env = append(os.Environ(), "GOMAXPROCS="+processors)
		out, _ := run.CombinedOutput()
		if !strings.HasPrefix(string(out), "processors: "+processors+"\n") || strings.Contains(string(out), "r1=1000000") != wantCalm {
			t.Errorf("with %s processors:\n%.500s", processors, out)
		}
	}
}
