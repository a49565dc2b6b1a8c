package server

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/session"
)

// defaultTraceMask is Apache's.
const defaultTraceMask = 306

// counters are what the server keeps only to report.
type counters struct {
	refused   atomic.Int64
	traceMask atomic.Pointer[int64]
}

// A Report is the server at one moment. The four-letter words, the AdminServer,
// the metrics and the console are views of it. Lists that can be long have
// their own methods on [Server].
type Report struct {
	replica.Status
	ID      int64
	Uptime  time.Duration
	Traffic session.Stats

	Connections, Watches, LocalSessions int
	// Refused counts the connections over maxClientCnxns or maxCnxns.
	Refused int64
}

// Report takes time for each connection, and none for each znode or watch.
func (s *Server) Report() *Report {
	r := &Report{
		Status: s.Replica.Status(), ID: s.Config.ServerID, Uptime: s.Hub.Clock.Elapsed(),
		Watches: s.Hub.WatchCount(), LocalSessions: s.Hub.LocalSessions(), Refused: s.counters.refused.Load(),
	}
	r.Traffic, r.Connections = s.Stats()
	return r
}

// Serving reports whether clients can connect, if only to read.
func (r *Report) Serving() bool { return r.Mode != replica.Down }

// A Client is one open connection. Its Session is 0 until the handshake.
type Client struct {
	session.Stats
	Address netip.AddrPort
	Secure  bool // on the port that takes only TLS
	// These are in Unix milliseconds. LastReply is 0 until there is one.
	Established, LastReply int64

	conn *session.Conn
}

// Watched returns up to limit of the paths that the client watches, and how many there are.
func (c *Client) Watched(limit int) (paths []string, total int) { return c.conn.Watched(limit) }

// Clients lists the open connections, oldest first.
func (s *Server) Clients() (clients []*Client) {
	start := s.Hub.Clock.UnixMilli() - s.Hub.Clock.Elapsed().Milliseconds()
	for _, k := range s.openSockets() {
		c := &Client{Stats: k.session.Stats(), Address: netip.AddrPortFrom(k.source, 0), conn: k.session}
		if remote, ok := k.conn.RemoteAddr().(*net.TCPAddr); ok {
			c.Address = netip.AddrPortFrom(k.source, uint16(remote.Port))
		}
		c.Secure = !k.allowPlain
		if c.Established = start + c.Opened.Milliseconds(); c.Answered > 0 {
			c.LastReply = start + c.LastAt.Milliseconds()
		}
		clients = append(clients, c)
	}
	slices.SortFunc(clients, func(a, b *Client) int { return cmp.Compare(a.Opened, b.Opened) })
	return clients
}

// ports returns -1 for one that is not open.
func (s *Server) ports() (plain, secure int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	plain, secure = -1, -1
	if s.listener != nil {
		plain = portOf(s.listener.Addr())
	}
	if s.secureListener != nil {
		secure = portOf(s.secureListener.Addr())
	}
	return plain, secure
}

func portOf(address net.Addr) int {
	parsed, _ := netip.ParseAddrPort(address.String())
	return int(parsed.Port())
}

// ResetStats restarts each connection's counts, and with totals the server's
// too. The histograms go on, since their readers work with differences.
func (s *Server) ResetStats(totals bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for socket := range s.sockets {
		s.departed.Add(socket.session.TakeStats())
	}
	if totals {
		s.departed = session.Stats{Reads: s.departed.Reads, Writes: s.departed.Writes}
	}
}

// WatchSummary counts the connections that watch, their paths and their watches.
func (s *Server) WatchSummary() (connections, paths, watches int) {
	for _, k := range s.openSockets() {
		if _, total := k.session.Watched(0); total > 0 {
			connections++
		}
	}
	return connections, s.Hub.WatchedPaths(), s.Hub.WatchCount()
}

// WatchesBySession returns each session's watched paths, in order.
func (s *Server) WatchesBySession() map[int64][]string {
	watches := map[int64][]string{}
	for _, c := range s.Clients() {
		if paths, _ := c.Watched(math.MaxInt); len(paths) > 0 {
			slices.Sort(paths)
			watches[c.Session] = slices.Compact(paths)
		}
	}
	return watches
}

// WatchesByPath returns the sessions that watch each path.
func (s *Server) WatchesByPath() map[string][]int64 {
	watches := map[string][]int64{}
	for id, paths := range s.WatchesBySession() {
		for _, path := range paths {
			watches[path] = append(watches[path], id)
		}
	}
	return watches
}

// Ephemerals returns the znodes of each session that has some.
func (s *Server) Ephemerals() map[int64][]string {
	owned := map[int64][]string{}
	for id := range s.Hub.Timeouts() {
		if paths := s.Hub.Ephemerals(id, math.MaxInt); len(paths) > 0 {
			owned[id] = paths
		}
	}
	return owned
}

// TraceMask returns what was last set. It has no effect on logging.
func (s *Server) TraceMask() int64 {
	if mask := s.counters.traceMask.Load(); mask != nil {
		return *mask
	}
	return defaultTraceMask
}

// SetTraceMask stores a value for TraceMask.
func (s *Server) SetTraceMask(mask int64) { s.counters.traceMask.Store(&mask) }
