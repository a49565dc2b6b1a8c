package main

import "testing"

func TestLevelsOffTellsALeakFromWarmUp(t *testing.T) {
	for name, c := range map[string]struct {
		at    func(int) int
		level bool
	}{
		"warm-up":  {func(n int) int { return min(10*n, 500) }, true},
		"sawtooth": {func(n int) int { return 500 + n%70*5 }, true},
		"leak":     {func(n int) int { return 500 + n }, false},
	} {
		var s samples
		for n := range soakSamples {
			s = append(s, float64(c.at(n)))
		}
		if got := s.levelsOff(10); got != c.level {
			t.Errorf("%s: levelsOff = %v", name, got)
		}
	}
}
