package latency

import (
	"testing"
	"time"
)

func TestBoundsAreInclusive(t *testing.T) {
	for bucket := range Bounds {
		var h Histogram
		h.Observe(Bound(bucket))
		h.Observe(Bound(bucket) + 1)
		if h.Counts[bucket] != 1 || h.Counts[bucket+1] != 1 {
			t.Errorf("around %v the counts are %v", Bound(bucket), h.Counts)
		}
	}
}

func TestQuantilesOfAWindow(t *testing.T) {
	var h Histogram
	h.Observe(time.Hour)
	earlier := h
	for range 9 {
		h.Observe(0)
	}
	h.Observe(3 * time.Millisecond)
	recent := h.Since(&earlier)
	if recent.Sum != 3*time.Millisecond || recent.Quantile(0.9) != Bound(0) || recent.Quantile(0.99) != 4*time.Millisecond {
		t.Errorf("the window is %+v", recent)
	}
	if h.Quantile(1) != Bound(Bounds-1) || h.Since(&h).Quantile(0.5) != 0 {
		t.Errorf("wrong quantiles at the ends of %+v", h)
	}
}
