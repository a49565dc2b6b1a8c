package server

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/version"
)

const notServing = "This ZooKeeper instance is not currently serving requests\n"

// isWord tells a four-letter word from the length of a frame, which would be over 1.6 GB.
func isWord(start string) bool {
	return !strings.ContainsFunc(start, func(r rune) bool { return r < 'a' || r > 'z' })
}

func (s *Server) answerWord(word string, conn net.Conn) error {
	answer := map[string]func() string{
		"ruok": func() string { return "imok" },
		"isro": s.isro,
		"srvr": s.srvr,
		"envi": envi,
	}[word]
	if answer == nil {
		return fmt.Errorf("gozk does not answer the four-letter word %q", word)
	}
	reply := word + " is not executed because it is not in the whitelist.\n"
	if allowed := s.Config.FourLetterWords; slices.Contains(allowed, word) || slices.Contains(allowed, "*") {
		reply = answer()
	}
	_ = conn.SetDeadline(time.Now().Add(lingerTime))
	_, _ = io.WriteString(conn, reply)
	// Closing with the client's newline unread would reset the connection.
	if accept.CloseWrite(conn) == nil {
		_, _ = io.CopyN(io.Discard, conn, 1<<10)
	}
	return nil
}

func (s *Server) isro() string {
	switch s.Replica.Status().Mode {
	case replica.Down:
		return "null"
	case replica.ReadOnly:
		return "ro"
	default:
		return "rw"
	}
}

func (s *Server) srvr() string {
	status := s.Replica.Status()
	if status.Mode == replica.Down {
		return notServing
	}
	stats, connections := s.Stats()
	var b strings.Builder
	fmt.Fprintf(&b, "Zookeeper version: %s\n", version.Long())
	fmt.Fprintf(&b, "Latency min/avg/max: %d/%.4f/%d\n",
		stats.MinLatency.Milliseconds(), stats.AverageLatency().Seconds()*1000, stats.MaxLatency.Milliseconds())
	fmt.Fprintf(&b, "Received: %d\nSent: %d\n", stats.Received, stats.Sent)
	fmt.Fprintf(&b, "Connections: %d\nOutstanding: %d\n", connections, stats.Outstanding)
	fmt.Fprintf(&b, "Zxid: %v\nMode: %v\nNode count: %d\n", status.Zxid, status.Mode, status.Znodes)
	return b.String()
}

func envi() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("Environment:\nzookeeper.version=%s\nhost.name=%s\ngo.version=%s\nos.name=%s\nos.arch=%s\n",
		version.Long(), host, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
