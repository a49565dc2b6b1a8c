package session

import (
	"time"

	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/protocol"
)

// Stats counts one connection's traffic, or several's.
type Stats struct {
	Session     int64
	TimeoutMs   int32
	Received    int64
	Sent        int64
	Outstanding int
	// Answered requests are those whose latency is counted.
	Answered                             int64
	MinLatency, MaxLatency, TotalLatency time.Duration
	LastOp                               protocol.Opcode
	LastXid                              int32
	LastZxid                             protocol.Zxid
	LastLatency                          time.Duration
	// Opened and LastAt are times of the hub's clock.
	Opened, LastAt time.Duration
	Reads, Writes  latency.Histogram
}

// Stats returns the connection's counts.
func (c *Conn) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Outstanding = c.queue.Len()
	return stats
}

// TakeStats returns the connection's counts, and restarts them.
func (c *Conn) TakeStats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	c.stats = Stats{Session: stats.Session, TimeoutMs: stats.TimeoutMs, Opened: stats.Opened}
	return stats
}

// Add sums another's counts into s.
func (s *Stats) Add(other Stats) {
	if other.Answered > 0 && (s.Answered == 0 || other.MinLatency < s.MinLatency) {
		s.MinLatency = other.MinLatency
	}
	s.MaxLatency = max(s.MaxLatency, other.MaxLatency)
	s.Received += other.Received
	s.Sent += other.Sent
	s.Outstanding += other.Outstanding
	s.Answered += other.Answered
	s.TotalLatency += other.TotalLatency
	s.Reads.Add(&other.Reads)
	s.Writes.Add(&other.Writes)
}

// AverageLatency returns the mean time from a request to its reply.
func (s *Stats) AverageLatency() time.Duration {
	return s.TotalLatency / time.Duration(max(s.Answered, 1))
}

func (s *Stats) answered(r *request, now time.Duration) {
	took := max(now-r.arrived, 0)
	if s.Answered == 0 || took < s.MinLatency {
		s.MinLatency = took
	}
	s.MaxLatency = max(s.MaxLatency, took)
	s.TotalLatency += took
	s.Answered++
	s.Sent++
	s.LastOp, s.LastAt, s.LastLatency = r.op, now, took
	if r.xid >= 0 {
		s.LastXid = r.xid
	}
	if r.op.IsWrite() {
		s.Writes.Observe(took)
	} else {
		s.Reads.Observe(took)
	}
}
