package config

import (
	"strings"
	"testing"
	"time"
)

func TestArgumentsInPlaceOfAFile(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"JVMFLAGS": "-Djute.maxbuffer=4096"}[name] }
	c, err := CheckArgs([]string{"2182", `a\b`, "500", "7"}, getenv)
	if err != nil || c.ClientAddress != ":2182" || c.DataLogDir != `a\b` || c.Tick != time.Second/2 || c.MaxClientCnxns != 7 || c.MaxFrame != 4096 {
		t.Errorf("got %+v, %v", c, err)
	}
	if c, err = CheckArgs([]string{"2182", "data"}, getenv); err != nil || c.Tick != 3*time.Second || c.MaxClientCnxns != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
	for args, want := range map[string]string{"x data": "argument 1: clientPort", "1 data 0": "argument 3: tickTime", "1 data 2 3 4": "expected a file"} {
		if _, err := CheckArgs(strings.Fields(args), getenv); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}
