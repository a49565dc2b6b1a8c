// Package latency counts durations in fixed buckets, with no lock and no allocation.
package latency

import (
	"math/bits"
	"time"
)

const (
	// Bounds is how many buckets have an upper bound. Each is twice the last.
	Bounds     = 16
	firstBound = 125 * time.Microsecond
)

// A Histogram is a plain value, guarded by whatever guards its owner.
type Histogram struct {
	// Counts are not cumulative. The last is of the durations over every bound.
	Counts [Bounds + 1]int64
	Sum    time.Duration
}

// Bound returns the longest duration in a bucket.
func Bound(bucket int) time.Duration { return firstBound << bucket }

// Observe counts one duration, which must not be negative.
func (h *Histogram) Observe(d time.Duration) {
	h.Counts[min(bits.Len64(uint64(max(d-1, 0))/uint64(firstBound)), Bounds)]++
	h.Sum += d
}

// Add sums another's counts into h.
func (h *Histogram) Add(other *Histogram) {
	for i, count := range &other.Counts {
		h.Counts[i] += count
	}
	h.Sum += other.Sum
}

// Since returns what was counted after an earlier copy was made.
func (h *Histogram) Since(earlier *Histogram) *Histogram {
	recent := &Histogram{Sum: h.Sum - earlier.Sum}
	for i := range h.Counts {
		recent.Counts[i] = h.Counts[i] - earlier.Counts[i]
	}
	return recent
}

// Count returns how many durations were observed.
func (h *Histogram) Count() (total int64) {
	for _, count := range &h.Counts {
		total += count
	}
	return total
}

// Quantile returns the bound of the bucket that holds a quantile, or the last
// bound if it lies beyond. It returns 0 if nothing was counted.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := q * float64(h.Count())
	if rank == 0 {
		return 0
	}
	for i, count := range h.Counts[:Bounds] {
		if rank -= float64(count); rank <= 0 {
			return Bound(i)
		}
	}
	return Bound(Bounds - 1)
}

// Milliseconds converts to the unit of Apache's metrics.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
