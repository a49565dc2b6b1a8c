package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/config"
)

func TestParseNeedsNoFile(t *testing.T) {
	const text = "dataDir=/none\ntickTime=50\ninitLimit=1\nsyncLimit=1\nreconfigEnabled=true\nserver.1=a:1:2;3\nserver.2=b:1:2;4\n"
	c, err := config.Parse(text, []string{"-Djute.maxbuffer=4096"}, 2)
	if err != nil {
		t.Fatal(err)
	}
	if c.ServerID != 2 || c.ClientAddress != ":4" || c.Tick != 50*time.Millisecond || c.MaxFrame != 4096 || len(c.Warnings) > 0 {
		t.Errorf("got %+v", c)
	}
	if _, err := config.Parse(text+"snapCount=many", nil, 2); err == nil || !strings.Contains(err.Error(), "zoo.cfg:8: snapCount") {
		t.Errorf("a bad line gave %v", err)
	}
}
