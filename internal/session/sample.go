package session

import (
	"sync"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	sampleBits   = 6 // one request in 64
	sampleWindow = 10 * time.Second
	maxSamples   = 1024
	maxSampled   = 200 // bytes of a path
)

// A sampler keeps a few of the latest requests. A hub has none until somebody asks for its Load.
type sampler struct {
	mu      sync.Mutex
	since   time.Duration
	next    int
	samples [maxSamples]sample
}

type sample struct {
	at      time.Duration
	session int64
	length  int
	path    [maxSampled]byte
}

// sampled picks by a hash, so that no rhythm of requests can hide from it.
func (c *Conn) sampled() bool {
	const golden = 0x9e3779b97f4a7c15
	mixed := uint64(c.stats.Received+c.id<<24) * golden
	return (mixed^mixed>>32)*golden>>(64-sampleBits) == 0
}

// sample never waits: a request that finds the sampler busy goes uncounted.
func (c *Conn) sample(r *request) {
	s := c.hub.sampler.Load()
	if s == nil || !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	slot := &s.samples[s.next]
	if slot.session != 0 {
		s.since = max(s.since, slot.at)
	}
	slot.at, slot.session, slot.length = r.arrived, c.id, copy(slot.path[:], firstPath(r))
	s.next = (s.next + 1) % maxSamples
}

func firstPath(r *request) []byte {
	d := jute.NewDecoder(r.body)
	switch r.op {
	case protocol.OpMulti, protocol.OpMultiRead:
		protocol.DecodeMultiHeader(&d)
	case protocol.OpAuth, protocol.OpSASL, protocol.OpSetWatches, protocol.OpSetWatches2, protocol.OpReconfig:
		return nil
	}
	if len(r.body) == 0 { // The decoder's error would allocate.
		return nil
	}
	return d.Buffer()
}

// Load estimates the requests a second of each session and for each path, over
// the last few seconds. Sampling begins with the first call.
func (h *Hub) Load() (sessions map[int64]float64, paths map[string]float64) {
	now := h.Clock.Elapsed()
	if h.sampler.Load() == nil {
		h.sampler.CompareAndSwap(nil, &sampler{since: now})
	}
	s := h.sampler.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	since := max(s.since, now-sampleWindow)
	weight := (1 << sampleBits) / max(now-since, time.Millisecond).Seconds()
	sessions, paths = map[int64]float64{}, map[string]float64{}
	for i := range s.samples {
		if sample := &s.samples[i]; sample.session != 0 && sample.at >= since {
			if sessions[sample.session] += weight; sample.length > 0 {
				paths[string(sample.path[:sample.length])] += weight
			}
		}
	}
	return sessions, paths
}
