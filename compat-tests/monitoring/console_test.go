//go:build interop

package monitoring

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/protocol"
)

var screenshot = flag.String("screenshot", "", "write a picture of the console to this `file`")

func TestConsole(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title='run'">`
	e, leader := startEnsemble(t)
	conn, console := dial(t, leader), "http://"+spare(leader, adminPort)
	session := protocol.SessionName(conn.Session.Session)
	for _, path := range []string{"/app", "/app/config", "/app/locks", "/app/queue", "/" + markup} {
		do(t, conn, create(path, markup, protocol.Persistent))
	}
	do(t, conn, protocol.Op{Code: protocol.OpSetData, Path: []byte("/app"), Data: []byte(`{"name": "orders", "shards": 8}`), Version: protocol.AnyVersion})
	do(t, conn, create("/app/locks/owner", "", protocol.Ephemeral))
	do(t, conn, protocol.Op{Code: protocol.OpGetChildren, Path: []byte("/app/queue"), Watch: true})
	do(t, conn, protocol.Op{Code: protocol.OpExists, Path: []byte("/app/config"), Watch: true})
	for range 120 {
		do(t, conn, create("/app/queue/job-", "", protocol.PersistentSequential))
	}
	keepBusy(t, leader, protocol.Op{Code: protocol.OpGetData, Path: []byte("/app/config")})
	keepBusy(t, leader, protocol.Op{Code: protocol.OpSetData, Path: []byte("/app/locks"), Version: protocol.AnyVersion})

	b := startBrowser(t, spare(leader, toolPort))
	b.visit(console)
	b.wantText("members", "leader", "follower", "lag ")
	b.click("children", markup)
	b.wantText("znode", markup, "world:anyone:cdrwa")
	if found, err := b.run(`return document.title + document.images.length`); found != "gozk0" {
		t.Errorf("a znode became markup: %q, %v", found, err)
	}
	b.click("crumbs", "root")
	b.click("children", "app")
	b.click("children", "queue")
	b.click("children", "next")
	b.wantText("children", "101–120 of 120", "job-0000000119")
	b.click("sessions", session)
	b.wantText("session", "/app/locks/owner", "/app/config")
	b.wantText("paths", "/app/config")
	b.wantText("clients", "127.0.0.1:")
	eventually(t, func() error {
		_, err := b.run(`if (!/reads [1-9]/.test(document.getElementById("rate").textContent)) throw new Error("no rate is shown")`)
		return err
	})
	if *screenshot != "" {
		b.click("crumbs", "app")
		time.Sleep(20 * time.Second) // for the charts to fill
		var picture []byte
		check(t, b.call(http.MethodGet, "/screenshot", nil, &picture))
		check(t, os.WriteFile(*screenshot, picture, 0o600))
	}
	e.Members[leader.ID%len(e.Members)].Kill()
	b.wantText("members", "not serving")

	b.visit(strings.Replace(console, "127.0.0.1", reboundName, 1))
	b.wantText("znode", "ask on localhost")
	if status, err := b.run(`return fetch("/metrics").then((reply) => String(reply.status))`); status != "401" {
		t.Errorf("a rebound page got %q, %v from the metrics", status, err)
	}
	_, err := b.run(`document.getElementById("credential").value = arguments[0]`, superuser)
	check(t, err)
	b.click("login", "Sign in")
	b.wantText("children", "zookeeper")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html></html>") }))
	defer other.Close()
	b.visit(other.URL)
	_, err = b.run(`return fetch(arguments[0], {mode: "no-cors", referrerPolicy: "no-referrer"}).then(() => "", () => "")`, console+"/commands/stmk?traceMask=1")
	check(t, err)
	b.visit(console + "/commands/gtmk")
	if text, err := b.run(`return document.body.textContent`); !strings.Contains(text, `"tracemask" : 306`) {
		t.Errorf("after a request from another origin, the server says %q, %v", text, err)
	}
}

func keepBusy(t *testing.T, m *launch.Member, op protocol.Op) {
	conn := dial(t, m)
	var worker sync.WaitGroup
	t.Cleanup(worker.Wait)
	worker.Go(func() {
		for _, err := conn.Do(op); err == nil && t.Context().Err() == nil; _, err = conn.Do(op) {
			time.Sleep(2 * time.Millisecond)
		}
	})
}
