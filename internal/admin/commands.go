package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
)

// An object is a JSON object.
type object = map[string]any

// A call is one request for a command.
type call struct {
	*server.Report
	service *service
	request *http.Request
	writer  http.ResponseWriter
	status  int
}

// A command answers with an object, or with nil if it has written its own reply.
type command struct {
	names       string // the first is the primary one
	needs       access
	needsQuorum bool
	run         func(*call) object
}

func (c command) name() string { return strings.Fields(c.names)[0] }

func commands() []command {
	return []command{
		{"configuration conf config", insiders, true, (*call).configuration},
		{"connection_stat_reset crst", insiders, true, func(c *call) object { c.service.ResetStats(false); return object{} }},
		{"connections cons", insiders, true, func(c *call) object { return c.addConnections(object{}) }},
		{"dirs", anyone, true, (*call).dirs},
		{"dump", insiders, true, (*call).dump},
		{"environment env envi", insiders, false, func(*call) object { return objectOf(server.Environment()) }},
		{"get_trace_mask gtmk", anyone, false, (*call).traceMask},
		{"hash", anyone, true, (*call).hash},
		{"initial_configuration icfg", insiders, true, (*call).initialConfiguration},
		{"is_read_only isro", anyone, true, func(c *call) object { return object{"read_only": c.Mode == replica.ReadOnly} }},
		{"last_snapshot lsnp", anyone, true, (*call).lastSnapshot},
		{"leader lead", anyone, true, (*call).leader},
		{"monitor mntr", anyone, false, func(c *call) object { return objectOf(c.Monitor()) }},
		// The server keeps no counts of observers' traffic, so there are none to reset.
		{"observer_connection_stat_reset orst", insiders, true, func(*call) object { return object{} }},
		{"observers obsr", anyone, true, (*call).observers},
		{"restore rest", owners, false, (*call).restore},
		{"ruok", anyone, true, func(*call) object { return object{} }},
		{"server_stats srvr", anyone, true, (*call).serverStats},
		{"set_trace_mask stmk", insiders, false, (*call).setTraceMask},
		{"snapshot snap", readers, false, (*call).snapshot},
		{"stat_reset srst", insiders, true, func(c *call) object { c.service.ResetStats(true); return object{} }},
		{"stats stat", insiders, true, func(c *call) object { return c.addConnections(c.serverStats()) }},
		{"system_properties sysp", insiders, false, (*call).systemProperties},
		{"voting_view", anyone, true, (*call).votingView},
		{"watch_summary wchs", anyone, true, (*call).watchSummary},
		{"watches wchc", insiders, true, func(c *call) object { return object{"session_id_to_watched_paths": c.service.WatchesBySession()} }},
		{"watches_by_path wchp", insiders, true, func(c *call) object { return object{"path_to_session_ids": c.service.WatchesByPath()} }},
		{"zabstate", anyone, false, (*call).zabState},
	}
}

func (s *service) routeCommands(routes *http.ServeMux) {
	base := s.Config.HTTP.CommandURL
	index := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		for _, c := range commands() {
			fmt.Fprintf(w, "<a href=\"%s/%s\">%[2]s</a>\n<br/>\n", base, c.name())
		}
	}
	routes.HandleFunc("GET "+base, index)
	routes.HandleFunc("GET "+base+"/{$}", index)
	routes.HandleFunc("GET "+base+"/{name}", s.runCommand)
	routes.HandleFunc("POST "+base+"/{name}", s.runCommand)
}

// runCommand answers 200 for an unknown command and while there is no quorum, as Apache does.
func (s *service) runCommand(w http.ResponseWriter, r *http.Request) {
	name, all := r.PathValue("name"), commands()
	i := slices.IndexFunc(all, func(c command) bool { return slices.Contains(strings.Fields(c.names), name) })
	if i < 0 {
		writeJSON(w, http.StatusOK, object{"command": name, "error": "Unknown command: " + name})
		return
	}
	var reply object
	c := &call{service: s, request: r, writer: w, status: http.StatusOK}
	if _, refused := s.admit(r, all[i].needs); refused != nil {
		reply = c.fail(refused.status, refused.cause)
	} else if c.Report = s.Report(); all[i].needsQuorum && !c.Serving() {
		reply = c.fail(http.StatusOK, server.NotServing)
	} else if reply = all[i].run(c); reply == nil {
		return
	}
	if reply["command"] = all[i].name(); reply["error"] == nil {
		reply["error"] = nil
	}
	writeJSON(w, c.status, reply)
}

func (c *call) fail(status int, cause string) object {
	c.status = status
	return object{"error": cause}
}

// writeJSON has Jackson's blank before each colon, which health checks grep for.
func writeJSON(w http.ResponseWriter, status int, reply object) {
	text, err := json.MarshalIndent(reply, "", "  ")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonKey.ReplaceAll(text, []byte("$1 :")))
}

var jsonKey = regexp.MustCompile(`(?m)^( *"(?:[^"\\]|\\.)*"):`)

func objectOf(fields []server.Field) object {
	o := object{}
	for _, f := range fields {
		o[f.Name] = f.Value
	}
	return o
}
