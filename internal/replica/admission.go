package replica

import "sync"

// Above fullLoad, batches of requests wait their turn. One of at most smallBatch
// bytes may pass until hardLoad, so heavy writers cannot starve a light one.
// One of at most mediumBatch may pass until mediumLoad, or else a light writer
// that has once fallen behind would queue with the heavy ones for good.
const (
	fullLoad    = 2 << 20
	hardLoad    = 16 << 20
	smallBatch  = 2 << 10
	mediumLoad  = 8 << 20
	mediumBatch = 128 << 10
)

// The inbox lets whoever is stepping the core take other connections' requests
// too. Otherwise the core would stand idle each time its lock changed hands.
type inbox struct {
	mu      sync.Mutex
	arrived []*submission
	// waiting is guarded by the replica's lock.
	waiting []*submission
}

type submission struct {
	origin   Origin
	requests []Request
	limit    int
	taken    bool
}

// Submit takes a connection's next requests. It blocks while the server is full.
func (r *Replica) Submit(origin Origin, requests []Request) {
	s := &submission{origin: origin, requests: requests, limit: hardLoad}
	size := 0
	for i := range requests {
		size += len(requests[i].Body) + requestOverhead
	}
	if size > mediumBatch {
		s.limit = fullLoad
	} else if size > smallBatch {
		s.limit = mediumLoad
	}
	r.inbox.mu.Lock()
	r.inbox.arrived = append(r.inbox.arrived, s)
	r.inbox.mu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	if !s.taken {
		r.admit()
	}
	for !s.taken && r.err == nil {
		r.stepped.Wait()
	}
}

// admit steps the core with each batch that there is room for. Each connection
// has at most one, and cannot add another until the lock is free.
func (r *Replica) admit() {
	in := &r.inbox
	for next, kept := 0, 0; ; next++ {
		if next == len(in.waiting) && !in.collect() || r.err != nil {
			clear(in.waiting[kept:])
			in.waiting = in.waiting[:kept]
			return
		}
		s := in.waiting[next]
		if s.taken = s.origin.Closed() || r.core.Load() <= s.limit; s.taken {
			r.stepOnce(func() { r.core.Submit(s.origin, s.requests) })
		} else {
			in.waiting[kept] = s
			kept++
		}
	}
}

func (in *inbox) collect() (found bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting, found = append(in.waiting, in.arrived...), len(in.arrived) > 0
	clear(in.arrived)
	in.arrived = in.arrived[:0]
	return found
}
