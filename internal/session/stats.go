package session

import (
	"time"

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
}

// Stats returns the connection's counts.
func (c *Conn) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Outstanding = c.queue.Len()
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
}

// AverageLatency returns the mean time from a request to its reply.
func (s *Stats) AverageLatency() time.Duration {
	return s.TotalLatency / time.Duration(max(s.Answered, 1))
}

func (s *Stats) answered(r *request, now time.Duration) {
	latency := max(now-r.arrived, 0)
	if s.Answered == 0 || latency < s.MinLatency {
		s.MinLatency = latency
	}
	s.MaxLatency = max(s.MaxLatency, latency)
	s.TotalLatency += latency
	s.Answered++
	s.Sent++
	s.LastOp, s.LastXid = r.op, r.xid
}
