// Package admin serves a server's HTTP ports: the AdminServer's commands,
// Prometheus metrics and the console. All are views of [server.Report].
package admin

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/tlsconn"
)

const (
	// maxConnections keeps HTTP from using up the descriptors that clients and the log need.
	maxConnections = 256
	readTimeout    = 10 * time.Second
	idleTimeout    = 30 * time.Second
	writeTimeout   = time.Minute
)

// A service is one server's HTTP side.
type service struct {
	*server.Server
	ports   []*http.Server
	workers sync.WaitGroup

	// Each request holds running for reading, so that none outlives the tree.
	running sync.RWMutex
	stopped bool

	snapshotMu sync.Mutex
	snapshotAt time.Time
	restoreMu  sync.Mutex // held for a whole restore
	restoreAt  time.Time
}

// Start opens the ports that the server's config asks for, with the endpoints
// of those that take TLS. Call stop before the server stops.
func Start(zk *server.Server, adminTLS, metricsTLS *tlsconn.Endpoint) (stop func(), err error) {
	s, cfg := &service{Server: zk}, zk.Config.HTTP
	metrics := s.open(newMetricsHandler(zk))
	onlyMetrics, all := http.NewServeMux(), http.NewServeMux()
	onlyMetrics.Handle("GET /metrics", metrics)
	all.Handle("GET /metrics", metrics)
	s.routeCommands(all)
	s.routeConsole(all)
	if err = cmp.Or(s.listen("admin", cfg.Admin, adminTLS, all), s.listen("metrics", cfg.Metrics, metricsTLS, onlyMetrics),
		s.listen("secure metrics", cfg.SecureMetrics, metricsTLS, onlyMetrics)); err != nil {
		s.stop()
		return nil, err
	}
	return s.stop, nil
}

func (s *service) listen(name string, port config.HTTPPort, endpoint *tlsconn.Endpoint, routes http.Handler) error {
	if !port.Enabled {
		return nil
	}
	listener, err := net.Listen("tcp", port.Address())
	if err != nil && port.Optional {
		s.Log.Warn().Err(err).Msg("running without the AdminServer; set admin.serverPort to a free port, or admin.enableServer=false")
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot open the %s port %s: %w", name, port.Address(), err)
	}
	scheme, limited := "http://", netutil.LimitListener(listener, maxConnections)
	if port.Secure {
		scheme, limited = "https://", secureListener{limited, endpoint, port.Unified, s.Log}
	}
	web := &http.Server{
		Handler: s.whileRunning(routes), ErrorLog: log.New(s.Log, "", 0), MaxHeaderBytes: 64 << 10,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout, ConnContext: rememberConn,
	}
	s.ports = append(s.ports, web)
	s.workers.Go(func() {
		if err := web.Serve(limited); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error().Err(err).Msgf("the %s port failed", name)
		}
	})
	s.Log.Info().Str("url", scheme+listener.Addr().String()).Msgf("opened the %s port", name)
	return nil
}

func (s *service) whileRunning(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.running.RLock()
		defer s.running.RUnlock()
		if s.stopped {
			panic(http.ErrAbortHandler)
		}
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	})
}

func (s *service) stop() {
	for _, web := range s.ports {
		web.Close()
	}
	s.workers.Wait()
	s.running.Lock()
	defer s.running.Unlock()
	s.stopped = true
}
