package admin

import (
	"cmp"
	"embed"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/status"
	"github.com/gozk/gozk/protocol"
)

//go:embed console
var consoleFiles embed.FS

const (
	pageSize     = 100
	busiestCount = 5
	maxDataShown = 16 << 10
)

// A query is one question from the console.
type query struct {
	*service
	request *http.Request
	who     []protocol.Identity
	from    int
}

// routeConsole serves the page to anyone, since it holds nothing of the server's.
func (s *service) routeConsole(routes *http.ServeMux) {
	routes.Handle("GET /{$}", http.RedirectHandler("/console/", http.StatusFound))
	routes.Handle("GET /console/", http.FileServerFS(consoleFiles))
	for name, view := range map[string]func(query) object{
		"status": query.status, "members": query.members, "znode": query.znode, "sessions": query.sessions, "session": query.session,
	} {
		routes.HandleFunc("GET /console/api/"+name, func(w http.ResponseWriter, r *http.Request) {
			who, refused := s.admit(r, insiders)
			if refused != nil {
				writeJSON(w, refused.status, object{"error": refused.cause})
				return
			}
			from, err := strconv.ParseUint(cmp.Or(r.FormValue("from"), "0"), 10, 31)
			if err != nil {
				writeJSON(w, http.StatusBadRequest, object{"error": "from must be a position in the list"})
				return
			}
			writeJSON(w, http.StatusOK, view(query{s, r, who, int(from)}))
		})
	}
}

func (q query) status() object {
	r := q.Report()
	sessions, paths := q.Hub.Load()
	totals := func(h *latency.Histogram) object {
		return object{"count": h.Count(), "ms": latency.Milliseconds(h.Sum)}
	}
	addresses := map[int64]string{}
	for _, c := range q.Clients() {
		if sessions[c.Session] > 0 {
			addresses[c.Session] = c.Address.String()
		}
	}
	return object{
		"id": r.ID, "mode": r.Mode.String(), "uptimeMs": r.Uptime.Milliseconds(),
		"figures": object{"zxid": r.Zxid.String(), "znodes": r.Znodes, "sessions": r.Sessions, "connections": r.Connections, "watches": r.Watches},
		"reads":   totals(&r.Traffic.Reads), "writes": totals(&r.Traffic.Writes),
		"clients": busiest(sessions, func(id int64) object { return object{"key": protocol.SessionName(id), "note": addresses[id]} }),
		"paths":   busiest(paths, func(path string) object { return object{"key": path, "note": ""} }),
	}
}

func busiest[K cmp.Ordered](rates map[K]float64, describe func(K) object) []object {
	keys := slices.SortedFunc(maps.Keys(rates), func(a, b K) int { return cmp.Or(cmp.Compare(rates[b], rates[a]), cmp.Compare(a, b)) })
	rows := []object{}
	for _, key := range keys[:min(len(keys), busiestCount)] {
		row := describe(key)
		row["rate"] = rates[key]
		rows = append(rows, row)
	}
	return rows
}

func (q query) members() object {
	own := q.Replica.Status()
	if own.Members == nil {
		return object{"members": []status.Member{{ID: &q.Config.ServerID, Role: own.Mode.String()}}}
	}
	return object{"members": status.Glance(remote.Target{Timeout: time.Second}, own.Members, fmt.Sprint(q.Addr()))}
}

// znode shows no more than a client with the same identities could read.
func (q query) znode() (reply object) {
	who := append(slices.Clip(q.who), protocol.Identity{Scheme: "ip", ID: source(q.request).String()})
	required := q.Config.RequiredSchemes
	if len(required) > 0 && !slices.ContainsFunc(who, func(i protocol.Identity) bool { return i.Scheme == "super" || slices.Contains(required, i.Scheme) }) {
		return object{"error": "this server shows znodes only to authenticated clients"}
	}
	if q.Replica.Status().Mode == replica.Down {
		return object{"error": server.NotServing}
	}
	q.Hub.View(func(tree *datatree.Tree) {
		switch node, found := tree.Find([]byte(q.request.FormValue("path"))); {
		case !found:
			reply = object{"error": "there is no such znode"}
		case !tree.Allows(node.ACL(), protocol.PermRead, who):
			reply = object{"error": "its ACL does not let you read this znode"}
		default:
			reply = describeZnode(node, q.from)
		}
	})
	return reply
}

func describeZnode(node datatree.Node, from int) object {
	stat, acl := node.Stat(), auth.HideHashes(node.ACL())
	stamp := func(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }
	return object{
		"children": append([]string{}, node.ChildPage(from, pageSize)...), "total": stat.NumChildren, "data": preview(node.Data()),
		"stat": [][2]any{
			{"acl", strings.Join(acltext.Format(acl), ", ")}, {"bytes", stat.DataLength},
			{"created", stamp(stat.Ctime) + " at " + stat.Czxid.String()}, {"modified", stamp(stat.Mtime) + " at " + stat.Mzxid.String()},
			{"versions", fmt.Sprintf("data %d, ACL %d, children %d at %v", stat.Version, stat.Aversion, stat.Cversion, stat.Pzxid)},
		},
		"owner": protocol.SessionName(stat.EphemeralOwner),
	}
}

func preview(data []byte) string {
	shown, more := data[:min(len(data), maxDataShown)], ""
	if len(shown) < len(data) {
		more = fmt.Sprintf("\n… and %d more bytes", len(data)-len(shown))
	}
	if text := strings.ToValidUTF8(string(shown), ""); len(shown)-len(text) < utf8.UTFMax && (more != "" || len(text) == len(shown)) {
		return text + more // The cut may have split one character.
	}
	return hex.Dump(shown) + more
}

func (q query) sessions() object {
	clients := slices.DeleteFunc(q.Clients(), func(c *server.Client) bool { return c.Session == 0 })
	rows := []object{}
	for _, c := range clients[min(q.from, len(clients)):min(q.from+pageSize, len(clients))] {
		rows = append(rows, object{"id": protocol.SessionName(c.Session), "address": c.Address.String(), "requests": c.Received, "timeoutMs": c.TimeoutMs})
	}
	return object{"sessions": rows, "total": len(clients)}
}

func (q query) session() object {
	id, err := strconv.ParseUint(q.request.FormValue("id"), 0, 64)
	if err != nil {
		return object{"error": "id must be a session's"}
	}
	var watches []string
	for _, c := range q.Clients() {
		if c.Session == int64(id) {
			watches, _ = c.Watched(pageSize)
		}
	}
	return object{"ephemerals": append([]string{}, q.Hub.Ephemerals(int64(id), pageSize)...), "watches": append([]string{}, watches...)}
}
