package dev

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/zktest"
)

func (s *Sandbox) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", control(func(r *http.Request) (any, error) {
		return nil, refuse(http.StatusNotFound, "there is no control %s %s; all that change something take POST", r.Method, r.URL.Path)
	}))
	s.routeTargets(mux)
	s.routeServers(mux)
	s.routeEnsemble(mux)
	return mux
}

// routeTargets adds the controls that act on all servers, or under /servers/ID on one.
func (s *Sandbox) routeTargets(mux *http.ServeMux) {
	handle := func(method, path string, act func(target, *http.Request) (any, error)) {
		mux.Handle(method+" "+path, control(func(r *http.Request) (any, error) { return act(s.all, r) }))
		mux.Handle(method+" /servers/{id}"+path, s.onServer(func(server *zktest.Server, r *http.Request) (any, error) { return act(server, r) }))
	}
	handle("POST", "/wait-ready", func(t target, _ *http.Request) (any, error) { return nil, t.WaitReady() })
	handle("POST", "/lose-next-reply", func(t target, _ *http.Request) (any, error) { return nil, t.LoseNextReply() })
	handle("POST", "/delay-replies", delayReplies)
	handle("GET", "/sessions", sessions)
	handle("POST", "/sessions/{session}/drop", onSession(target.DropConnection))
	handle("POST", "/sessions/{session}/expire", onSession(target.ExpireSession))
	handle("POST", "/seed", seed)
	handle("GET", "/tree", tree)
}

func (s *Sandbox) routeServers(mux *http.ServeMux) {
	mux.Handle("GET /servers", control(func(*http.Request) (any, error) {
		var all []serverView
		for _, server := range s.members() {
			all = append(all, view(server))
		}
		return all, nil
	}))
	for pattern, act := range map[string]func(*zktest.Server) error{
		"GET /servers/{id}":          func(*zktest.Server) error { return nil },
		"POST /servers/{id}/stop":    (*zktest.Server).Stop,
		"POST /servers/{id}/kill":    (*zktest.Server).Kill,
		"POST /servers/{id}/restart": (*zktest.Server).Restart,
		"POST /servers/{id}/wipe":    (*zktest.Server).Wipe,
	} {
		mux.Handle(pattern, s.onServer(func(server *zktest.Server, _ *http.Request) (any, error) {
			err := act(server)
			return view(server), err
		}))
	}
}

func (s *Sandbox) routeEnsemble(mux *http.ServeMux) {
	handle := func(pattern string, act control) {
		if s.ensemble == nil {
			act = func(r *http.Request) (any, error) {
				return nil, refuse(http.StatusConflict, "%s needs an ensemble; start one with --nodes 3", r.URL.Path)
			}
		}
		mux.Handle(pattern, act)
	}
	for pattern, find := range map[string]func(*zktest.Ensemble) (*zktest.Server, error){
		"GET /leader":        (*zktest.Ensemble).Leader,
		"POST /kill-leader":  (*zktest.Ensemble).KillLeader,
		"POST /add-server":   (*zktest.Ensemble).AddServer,
		"POST /add-observer": (*zktest.Ensemble).AddObserver,
	} {
		handle(pattern, func(*http.Request) (any, error) {
			server, err := find(s.ensemble)
			if err != nil {
				return nil, err
			}
			return view(server), nil
		})
	}
	handle("POST /partition", s.partition)
	handle("POST /heal", func(*http.Request) (any, error) {
		s.ensemble.Heal()
		return nil, nil
	})
}

type serverView struct {
	ID      int64  `json:"id"`
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Spec    string `json:"spec,omitempty"`
}

func view(s *zktest.Server) serverView { return serverView{s.ID, s.Addr, s.Mode(), s.Spec()} }

func (s *Sandbox) server(id string) (*zktest.Server, error) {
	members := s.members()
	n, err := strconv.Atoi(id)
	if err != nil || n < 1 || n > len(members) {
		return nil, refuse(http.StatusNotFound, "there is no server %q; the ids are from 1 to %d", id, len(members))
	}
	return members[n-1], nil
}

func (s *Sandbox) onServer(act func(*zktest.Server, *http.Request) (any, error)) control {
	return func(r *http.Request) (any, error) {
		server, err := s.server(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return act(server, r)
	}
}

func (s *Sandbox) partition(r *http.Request) (any, error) {
	ids := strings.Join(r.URL.Query()["servers"], ",")
	if ids == "" {
		return nil, refuse(http.StatusBadRequest, "name the servers to cut off, as in ?servers=1,2")
	}
	var side []*zktest.Server
	for id := range strings.SplitSeq(ids, ",") {
		server, err := s.server(id)
		if err != nil {
			return nil, err
		}
		side = append(side, server)
	}
	return nil, s.ensemble.Partition(side...)
}

// sessions are given as text, since JavaScript would round them as numbers.
func sessions(t target, _ *http.Request) (any, error) {
	names := []string{}
	for _, id := range t.Sessions() {
		names = append(names, protocol.SessionName(id))
	}
	return names, nil
}

func onSession(act func(target, int64) error) func(target, *http.Request) (any, error) {
	return func(t target, r *http.Request) (any, error) {
		text := r.PathValue("session")
		// Some clients hold the id as a signed number, and some as an unsigned one.
		if id, err := strconv.ParseInt(text, 0, 64); err == nil {
			return nil, act(t, id)
		}
		if id, err := strconv.ParseUint(text, 0, 64); err == nil {
			return nil, act(t, int64(id))
		}
		return nil, refuse(http.StatusBadRequest, "%q is not a session id, in decimal or as 0x and hexadecimal", text)
	}
}

func delayReplies(t target, r *http.Request) (any, error) {
	text := r.URL.Query().Get("delay")
	delay, err := time.ParseDuration(text)
	if err != nil || delay < 0 {
		return nil, refuse(http.StatusBadRequest, "%q is not a delay, as in ?delay=200ms or ?delay=0", text)
	}
	return nil, t.DelayReplies(delay)
}

func seed(t target, r *http.Request) (any, error) {
	var znodes map[string]string
	if err := json.NewDecoder(r.Body).Decode(&znodes); err != nil {
		return nil, refuse(http.StatusBadRequest, `the body is not like {"/path": "data"}: %w`, err)
	}
	return nil, t.Seed(znodes)
}

func tree(t target, r *http.Request) (any, error) {
	return t.Tree(cmp.Or(r.URL.Query().Get("root"), "/"))
}
