//go:build interop

package monitoring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
)

// A browser is Chromium, driven over WebDriver.
type browser struct {
	t   *testing.T
	url string
}

type object = map[string]any

// reboundName leads the browser to 127.0.0.1. No other name resolves.
const reboundName = "rebound.test"

func startBrowser(t *testing.T, address string) *browser {
	_, port, _ := net.SplitHostPort(address)
	background(t, "chromedriver", "--port="+port)
	b := &browser{t, "http://" + address}
	eventually(t, func() error { return b.call(http.MethodGet, "/status", nil, nil) })
	var session struct{ SessionID string }
	check(t, b.call(http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": object{"goog:chromeOptions": object{"args": []string{
		"--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server", "--window-size=1120,860", "--hide-scrollbars",
		"--host-resolver-rules=MAP " + reboundName + " 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}}}}}, &session))
	b.url += "/session/" + session.SessionID
	t.Cleanup(func() { _ = b.call(http.MethodDelete, "", nil, nil) })
	return b
}

func (b *browser) call(method, path string, arguments object, value any) error {
	var body bytes.Buffer
	if arguments != nil {
		check(b.t, json.NewEncoder(&body).Encode(arguments))
	}
	request, err := http.NewRequest(method, b.url+path, &body)
	check(b.t, err)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	var answer struct{ Value json.RawMessage }
	if err := json.NewDecoder(reply.Body).Decode(&answer); err != nil || reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s %.300s", path, reply.Status, answer.Value)
	}
	if value == nil {
		return nil
	}
	return json.Unmarshal(answer.Value, value)
}

func (b *browser) visit(url string) {
	check(b.t, b.call(http.MethodPost, "/url", object{"url": url}, nil))
}

func (b *browser) run(script string, args ...any) (result string, err error) {
	err = b.call(http.MethodPost, "/execute/sync", object{"script": script, "args": append([]any{}, args...)}, &result)
	return result, err
}

func (b *browser) wantText(id string, texts ...string) {
	b.t.Helper()
	eventually(b.t, func() error {
		shown, err := b.run(`return document.getElementById(arguments[0]).textContent`, id)
		for _, text := range texts {
			if err == nil && !strings.Contains(shown, text) {
				err = fmt.Errorf("#%s shows %.500q, without %q", id, shown, text)
			}
		}
		return err
	})
}

func (b *browser) click(id, text string) {
	b.t.Helper()
	eventually(b.t, func() error {
		_, err := b.run(`[...document.querySelectorAll("#" + arguments[0] + " button")].find((b) => b.textContent === arguments[1]).click()`, id, text)
		return err
	})
}
