package admin

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// A real socket in a test always comes from loopback.
func TestOnlyTheSocketProvesLoopback(t *testing.T) {
	for remote, want := range map[string]bool{"127.0.0.1:1": true, "[::1]:1": true, "[::ffff:127.0.0.1]:1": true, "192.0.2.1:1": false, "": false} {
		r := httptest.NewRequest(http.MethodGet, "http://localhost:8080/", nil)
		if r.RemoteAddr = remote; isLocal(r) != want {
			t.Errorf("isLocal is %v from %q", !want, remote)
		}
	}
}
