package sim

import "time"

type event struct {
	at    time.Duration
	order int
	run   func()
}

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// agenda is a binary heap of events. Unlike container/heap it does not allocate
// for each, which would be a fifth of a run's time.
type agenda struct {
	heap  []event
	added int
}

func (a *agenda) push(at time.Duration, run func()) {
	a.added++
	e := event{at, a.added, run}
	i := len(a.heap)
	a.heap = append(a.heap, e)
	for ; i > 0 && e.before(&a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i] = a.heap[(i-1)/2]
	}
	a.heap[i] = e
}

func (a *agenda) pop() event {
	first, size := a.heap[0], len(a.heap)-1
	last, i := a.heap[size], 0
	for child := 1; child < size; i, child = child, 2*child+1 {
		if child+1 < size && a.heap[child+1].before(&a.heap[child]) {
			child++
		}
		if !a.heap[child].before(&last) {
			break
		}
		a.heap[i] = a.heap[child]
	}
	a.heap[i] = last
	a.heap = a.heap[:size]
	return first
}
