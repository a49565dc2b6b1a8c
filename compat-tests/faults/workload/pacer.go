package workload

import (
	"context"
	"sync"
	"time"
)

// A pacer wakes all clients on the same beat, so that even at a low rate their
// requests race.
type pacer struct {
	mu        sync.Mutex
	next      chan struct{}
	rushUntil time.Time
}

func (p *pacer) run(ctx context.Context, period time.Duration) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.beat(0)
		case <-ctx.Done():
			return
		}
	}
}

// beat wakes the clients, and lets them run unpaced for a time.
func (p *pacer) beat(rush time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rush > 0 {
		p.rushUntil = time.Now().Add(rush)
	}
	close(p.next)
	p.next = make(chan struct{})
}

func (p *pacer) wait(ctx context.Context) {
	p.mu.Lock()
	next, rushing := p.next, time.Now().Before(p.rushUntil)
	p.mu.Unlock()
	if !rushing {
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}
