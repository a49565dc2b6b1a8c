//go:build interop && allapps && linux

package apps

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch/stage"
)

func TestSolr(t *testing.T) {
	isolateJava(t, "solr", "SolrNode.java", func(java stage.Java, ensemble *stage.Ensemble) {
		start := func(node solrNode) func() {
			return stage.Start(t, "Solr "+node.port, java.Command("-Dlog4j2.level=INFO", "SolrNode", ensemble.Hosts(), t.TempDir(), node.port)).Kill
		}
		live := func() string { return ensemble.Children("/live_nodes") }
		// The first node to start becomes the overseer, and leads the shards that it alone has.
		first, second := solrNode{t, "8981"}, solrNode{t, "8982"}
		killFirst := start(first)
		first.await("admin/collections?action=LIST", "")
		first.must("admin/configs?action=UPLOAD&name=plain", zipped(t, "testdata/solr/config"))
		first.must("admin/collections?action=CREATE&name=books&collection.configName=plain&numShards=2&waitForFinalState=true", "")
		first.index("books", 0, 20)

		ensemble.KillLeader()
		first.index("books", 20, 40)
		start(second)
		second.await("admin/collections?action=LIST", "")
		stage.Await(t, "live nodes", first.name()+" "+second.name(), live)
		sessions := ensemble.Owners("/live_nodes")
		for _, shard := range []string{"shard1", "shard2"} {
			second.must("admin/collections?action=ADDREPLICA&collection=books&waitForFinalState=true&shard="+shard+"&node="+second.name(), "")
		}
		second.awaitFound("books", 40)

		killFirst()
		ensemble.KillLeader()
		stage.Await(t, "live nodes", second.name(), live)
		second.index("books", 40, 60)
		second.awaitFound("books", 60)
		second.must("admin/collections?action=CREATE&name=later&collection.configName=plain&numShards=1&waitForFinalState=true", "")
		second.index("later", 0, 5)
		second.awaitFound("later", 5)
		wantSessionsKept(t, ensemble, "/live_nodes", sessions)
	})
}

type solrNode struct {
	t    *testing.T
	port string
}

func (n solrNode) name() string { return "127.0.0.1:" + n.port + "_solr" }

// post returns the answer, and "ok" or what went wrong.
func (n solrNode) post(path, body string) (answer []byte, outcome string) {
	web := http.Client{Timeout: 2 * time.Minute}
	response, err := web.Post("http://127.0.0.1:"+n.port+"/solr/"+path, "application/json", strings.NewReader(body))
	if err != nil {
		return nil, err.Error()
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Sprintf("%s, %v: %.1000s", response.Status, err, answer)
	}
	return answer, "ok"
}

func (n solrNode) must(path, body string) {
	n.t.Helper()
	if _, outcome := n.post(path, body); outcome != "ok" {
		n.t.Fatalf("%s: %s", path, outcome)
	}
}

func (n solrNode) await(path, body string) {
	n.t.Helper()
	stage.Await(n.t, path, "ok", func() string {
		_, outcome := n.post(path, body)
		return outcome
	})
}

// index tries until it succeeds, since Solr refuses updates while it reconnects.
func (n solrNode) index(collection string, from, to int) {
	n.t.Helper()
	var documents []string
	for id := from; id < to; id++ {
		documents = append(documents, fmt.Sprintf(`{"id":"%d","title":"zoo keeping part %[1]d"}`, id))
	}
	n.await(collection+"/update?commit=true", "["+strings.Join(documents, ",")+"]")
}

func (n solrNode) awaitFound(collection string, count int) {
	n.t.Helper()
	stage.Await(n.t, "found in "+collection, fmt.Sprint(count), func() string {
		answer, outcome := n.post(collection+"/select", `{"query":"title:keeping","limit":0}`)
		var result struct{ Response struct{ NumFound int } }
		if json.Unmarshal(answer, &result) != nil {
			return outcome
		}
		return fmt.Sprint(result.Response.NumFound)
	})
}

func zipped(t *testing.T, dir string) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	stage.Check(t, writer.AddFS(os.DirFS(dir)))
	stage.Check(t, writer.Close())
	return archive.String()
}
