package dev

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// maxBody bounds a tree to seed.
const maxBody = 64 << 20

// A control answers a request with a value, or with nil if it only acts.
type control func(*http.Request) (any, error)

// A refusal is an error in the request. Any other error is in the servers' state.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func (c control) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	answer, err := c(r)
	status := http.StatusOK
	if err != nil {
		refused := refusal{status: http.StatusConflict}
		errors.As(err, &refused)
		status, answer = refused.status, map[string]string{"error": cause(err)}
	} else if answer == nil {
		answer = struct{}{}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // A client that has gone needs no answer.
}

// onlyLocalPrograms keeps out web pages. This port serves none, so every page
// is of another origin, or has had its own name rebound to 127.0.0.1.
func onlyLocalPrograms(next http.Handler) http.Handler {
	forbid := control(func(*http.Request) (any, error) {
		return nil, refuse(http.StatusForbidden, "the controls answer no web page, and only at 127.0.0.1 or localhost")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site, name := r.Header.Get("Sec-Fetch-Site"), (&url.URL{Host: r.Host}).Hostname()
		fromPage := site != "" && site != "none" || r.Header.Get("Origin") != "" || r.Referer() != ""
		if fromPage || name != "localhost" && !net.ParseIP(name).IsLoopback() {
			forbid.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
