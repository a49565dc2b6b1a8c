// Package fifo is a first-in, first-out queue that does not allocate at a
// steady size and gives its memory back after a burst.
package fifo

const (
	firstCapacity = 4
	keptCapacity  = 4096
)

// A Queue's zero value is empty.
type Queue[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// Len returns how many items wait.
func (q *Queue[T]) Len() int { return q.size }

// Front returns the oldest item, which must exist, until the next Push or Pop.
func (q *Queue[T]) Front() *T { return &q.ring[q.head] }

// At returns the item that i others precede, like Front.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if q.size == len(q.ring) {
		ring := make([]T, max(2*q.size, firstCapacity))
		copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
	q.ring[(q.head+q.size)&(len(q.ring)-1)] = item
	q.size++
}

// Pop removes the oldest item, which must exist.
func (q *Queue[T]) Pop() T {
	var zero T
	item := q.ring[q.head]
	q.ring[q.head] = zero
	q.head = (q.head + 1) & (len(q.ring) - 1)
	if q.size--; q.size == 0 && len(q.ring) > keptCapacity {
		*q = Queue[T]{}
	}
	return item
}
