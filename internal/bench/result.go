package bench

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"time"
)

// A Result is what one run of a workload measured.
type Result struct {
	Operations     int64
	Elapsed        time.Duration
	P50, P99, P999 time.Duration
}

// Rate returns operations per second.
func (r Result) Rate() float64 { return float64(r.Operations) / r.Elapsed.Seconds() }

func summarize(pipelines []pipeline, operations int64, elapsed time.Duration) Result {
	var all histogram
	for i := range pipelines {
		for bucket, count := range &pipelines[i].latency {
			all[bucket] += count
		}
	}
	return Result{operations, elapsed, all.quantile(0.50), all.quantile(0.99), all.quantile(0.999)}
}

// A histogram counts durations by their leading bits, to within one percent.
type histogram [(64 - precision) << precision]int64

const precision = 6

func (h *histogram) add(d time.Duration) {
	shift := max(bits.Len64(uint64(d))-precision-1, 0)
	h[shift<<precision+int(d>>shift)]++
}

func (h *histogram) quantile(q float64) time.Duration {
	var total int64
	for _, count := range h {
		total += count
	}
	rank := int64(math.Ceil(q * float64(total)))
	for bucket, count := range h {
		if rank -= count; rank <= 0 {
			shift := max(bucket>>precision-1, 0)
			return time.Duration(bucket-shift<<precision)<<shift + 1<<shift/2
		}
	}
	return 0
}

// FormatCount rounds n and groups its digits in threes.
func FormatCount(n float64) string {
	text := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// FormatDuration gives d in milliseconds, with decimals where they matter.
func FormatDuration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 1:
		return fmt.Sprintf("%.3f ms", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	default:
		return FormatCount(ms) + " ms"
	}
}
