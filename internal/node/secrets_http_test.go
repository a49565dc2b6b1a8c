package node_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestNoSecretInHTTPReplies(t *testing.T) {
	s := prepare(t, 0)[0]
	port := s.member.Ports.Spare[0]
	s.http = true
	hidden := s.startWithSecrets("admin.enableServer=true", "admin.serverAddress=127.0.0.1", fmt.Sprint("admin.serverPort=", port))
	fetch := func(path string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint("http://127.0.0.1:", port, path), nil)
		check(t, err)
		request.Close = true
		reply, err := http.DefaultClient.Do(request)
		check(t, err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		check(t, err)
		wantHidden(t, path, string(body), hidden)
		return string(body)
	}
	for _, path := range regexp.MustCompile(`/commands/\w+`).FindAllString(fetch("/commands"), -1) {
		fetch(path)
	}
	if !strings.Contains(fetch("/metrics"), "znode_count") || !strings.Contains(fetch("/commands/sysp"), "ssl.keyStore.password") {
		t.Error("the metrics or the settings were not shown")
	}
}
