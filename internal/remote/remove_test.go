package remote

import (
	"fmt"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

// A meddler acts when a progress bar is erased between two phases.
type meddler func()

func (m meddler) Write(p []byte) (int, error) {
	if len(p) > 0 && p[len(p)-1] == '\r' {
		m()
	}
	return len(p), nil
}

func TestRemoveAllOutlastsAnotherClient(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server := zktest.NewServer(t)
	for i := range 20 {
		must(server.Seed(map[string]string{fmt.Sprintf("/a/%d/leaf", i): ""}))
	}
	connect := func() *Session {
		s, err := Connect(t.Context(), Target{Servers: []string{server.Addr}, Timeout: time.Minute})
		must(err)
		t.Cleanup(s.Close)
		return s
	}
	other, meddled := connect(), false
	bar := progress.New(meddler(func() {
		if !meddled {
			meddled = true
			must(other.Delete("/a/7/leaf", protocol.AnyVersion))
			must(server.Seed(map[string]string{"/a/3/new/newer": ""}))
		}
	}))
	deleted, err := connect().RemoveAll("/a", 200, bar)
	if left, _ := server.Tree("/"); err != nil || deleted != 42 || len(left) > 0 || !meddled {
		t.Errorf("deleted %d, left %v, and gave %v", deleted, left, err)
	}
}
