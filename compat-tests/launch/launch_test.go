package launch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFetchKeepsOnlyPinnedContent(t *testing.T) {
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/org/example/a/1/a-1.jar":
			_, _ = io.WriteString(w, "genuine")
		case "/org/example/a/2/a-2.jar":
			_, _ = io.WriteString(w, "altered")
		default:
			http.NotFound(w, r)
		}
	}))
	defer repository.Close()
	path := filepath.Join(t.TempDir(), "a.jar")
	if err := os.WriteFile(path, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("genuine")))
	for _, c := range []struct{ version, failure, content string }{
		{"3", "404", "damaged"},
		{"2", "SHA-256", "damaged"},
		{"1", "<nil>", "genuine"},
		{"3", "<nil>", "genuine"}, // from the cache
	} {
		err := jar{"org.example", "a", c.version, sum}.fetch(repository.URL, path)
		content, _ := os.ReadFile(path)
		if !strings.Contains(fmt.Sprint(err), c.failure) || string(content) != c.content {
			t.Errorf("%+v: got %v and %q", c, err, content)
		}
	}
}

func TestPortsStayReservedWhileUnused(t *testing.T) {
	ports, guard, err := reservePorts()
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	if second, err := claimBlock(ports.Client - 1); err == nil {
		second.Close()
		t.Error("a block was claimed twice")
	}
}
