package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for bits := range 63 {
		var h histogram
		values := make([]time.Duration, 1000)
		for i := range values {
			values[i] = time.Duration(random.Int64N(1 << bits))
			h.add(values[i])
		}
		slices.Sort(values)
		for q, want := range map[float64]time.Duration{0.50: values[499], 0.99: values[989]} {
			if got := h.quantile(q); math.Abs(float64(got-want)) > float64(want)/100 {
				t.Errorf("quantile %v is %d, want %d", q, got, want)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{FormatCount(999.4), "999"},
		{FormatCount(1234567), "1,234,567"},
		{FormatDuration(42 * time.Microsecond), "0.042 ms"},
		{FormatDuration(4500 * time.Millisecond), "4,500 ms"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
